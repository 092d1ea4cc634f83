"""A trained outline model as the files of its bundle."""

import itertools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

from fissura.models.bundle import GRAPH, WEIGHTS
from fissura_jobs.augmentation.brushes import Tile
from fissura_jobs.outlining.network import OutlineNet
from fissura_jobs.outlining.scenes import Scenes
from fissura_jobs.quantising import quantise

_SAMPLE = 64
_IN_EIGHT_BITS = re.compile("downs|bottom|narrowings|ups|Resize|Add_")  # All but both ends.


def export(network: OutlineNet, sound: Sequence[Tile], folder: Path) -> None:
    weights = {name: tensor.half().contiguous() for name, tensor in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
    sample = np.stack([tile for tile, _ in itertools.islice(Scenes(sound, [], 0), _SAMPLE)])
    with warnings.catch_warnings(action="ignore"):  # Of the old exporter.
        torch.onnx.export(
            nn.Sequential(network, nn.Sigmoid()).eval(),
            (torch.from_numpy(sample[:1]),),
            folder / GRAPH,
            input_names=["image"],
            output_names=["planes"],
            dynamic_axes={"image": {1: "height", 2: "width"}, "planes": {2: "height", 3: "width"}},
            dynamo=False,
        )
    quantise(folder / GRAPH, {"image": sample}, _IN_EIGHT_BITS.search)
