"""A trained network as the files of a bundle."""

import logging
import re
import warnings
from pathlib import Path

import onnx
import safetensors.torch
import torch
from torch import nn

from fissura.models import inputs
from fissura.models.bundle import GRAPH, WEIGHTS
from fissura.models.network import OUTPUTS, load_runtime
from fissura_jobs.training.loop import as_tensors


def export(network: nn.Module, sample: inputs.Inputs, folder: Path, eight_bit: bool) -> None:
    """`sample` should be as varied as the data, since it sets the range of 8-bit activations."""
    network = network.cpu().eval()
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
    with warnings.catch_warnings(action="ignore"):  # Of the old exporter, and of timm's asserts.
        torch.onnx.export(
            network,
            as_tensors(inputs.select(sample, slice(2)), torch.device("cpu")),
            folder / GRAPH,
            input_names=list(sample),
            output_names=list(OUTPUTS),
            dynamic_axes={name: {0: "batch"} for name in [*sample, *OUTPUTS]},
            dynamo=False,  # The newer exporter takes longer than training a tap model does.
        )
    if eight_bit:
        _quantise(folder / GRAPH, sample)


class _Feed:
    """The sample, as ONNX Runtime's calibration reads it."""

    def __init__(self, sample: inputs.Inputs) -> None:
        self._items = inputs.batches(sample, 1)

    def get_next(self) -> inputs.Inputs | None:
        return next(self._items, None)


def _quantise(path: Path, sample: inputs.Inputs) -> None:
    """Put the image branch in 8 bits, but for its first stage, which would get slower."""
    load_runtime()
    from onnxruntime import quantization

    graph = onnx.load(path).graph
    layers = {n.name: re.search(r"/image/.*/convolutions\.(\d+)", n.name) for n in graph.node}
    logging.disable(logging.WARNING)  # It advises a step that these graphs do not need.
    try:
        quantization.quantize_static(
            path,
            path,
            _Feed({given.name: sample[given.name] for given in graph.input}),
            quant_format=quantization.QuantFormat.QOperator,
            nodes_to_quantize=[name for name, at in layers.items() if at and int(at[1]) > 2],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Or the sums overflow on processors without VNNI.
        )
    finally:
        logging.disable(logging.NOTSET)
