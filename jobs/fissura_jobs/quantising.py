"""Putting an ONNX graph's layers in 8 bits, which about halves their time."""

import logging
from collections.abc import Callable
from pathlib import Path

import onnx

from fissura.models import inputs
from fissura.models.network import load_runtime


class _Feed:
    """The sample, as ONNX Runtime's calibration reads it."""

    def __init__(self, sample: inputs.Inputs) -> None:
        self._items = inputs.batches(sample, 1)

    def get_next(self) -> inputs.Inputs | None:
        return next(self._items, None)


def quantise(path: Path, sample: inputs.Inputs, is_chosen: Callable[[str], object]) -> None:
    """The layers that are chosen by name. `sample` sets the range of their activations."""
    load_runtime()
    from onnxruntime import quantization

    graph = onnx.load(path).graph
    logging.disable(logging.WARNING)  # It advises a step that these graphs do not need.
    try:
        quantization.quantize_static(
            path,
            path,
            _Feed({given.name: sample[given.name] for given in graph.input}),
            quant_format=quantization.QuantFormat.QOperator,
            nodes_to_quantize=[node.name for node in graph.node if is_chosen(node.name)],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Or the sums overflow on processors without VNNI.
        )
    finally:
        logging.disable(logging.NOTSET)
