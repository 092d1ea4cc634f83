"""A trained network as the files of a bundle."""

import re
import tempfile
import warnings
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from fissura.models import inputs
from fissura.models.bundle import GRAPH, WEIGHTS
from fissura.models.network import OUTPUTS
from fissura.store import places
from fissura.store.places import Place
from fissura_jobs.quantising import quantise
from fissura_jobs.training.loop import as_tensors


def export(network: nn.Module, sample: inputs.Inputs, folder: Place, eight_bit: bool) -> None:
    """`sample` should be as varied as the data, since it sets the range of 8-bit activations."""
    network = network.cpu().eval()
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    places.put(folder / WEIGHTS, safetensors.torch.save(weights))
    with tempfile.TemporaryDirectory() as scratch:
        _write_graph(network, sample, graph := Path(scratch, GRAPH))
        if eight_bit:
            quantise(graph, sample, _is_faster_in_eight_bits)
        places.put(folder / GRAPH, graph.read_bytes())


def _write_graph(network: nn.Module, sample: inputs.Inputs, graph: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # Of the old exporter, and of timm's asserts.
        torch.onnx.export(
            network,
            as_tensors(inputs.select(sample, slice(2)), torch.device("cpu")),
            graph,
            input_names=list(sample),
            output_names=list(OUTPUTS),
            dynamic_axes={name: {0: "batch"} for name in [*sample, *OUTPUTS]},
            dynamo=False,  # The newer exporter takes longer than training a tap model does.
        )


def _is_faster_in_eight_bits(name: str) -> bool:
    """The image branch is, but for its first stage."""
    layer = re.search(r"/image/.*/convolutions\.(\d+)", name)
    return bool(layer and int(layer[1]) > 2)
