"""The form that every network takes in training and in its ONNX graph."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


class Ensemble(nn.Module):
    """One or more bodies, each with its own output layer.

    A body returns `width` features, and the maps of its last convolution if it has one. The
    ensemble returns every member's logits, the first member's features, and the maps.
    """

    def __init__(self, bodies: Sequence[Any], classes: int) -> None:
        super().__init__()
        self.bodies = nn.ModuleList(bodies)
        self.heads = nn.ModuleList(nn.Linear(body.width, classes) for body in bodies)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        outputs = [body(*inputs) for body in self.bodies]
        logits = [head(features) for head, (features, _) in zip(self.heads, outputs, strict=True)]
        maps = torch.stack([maps for _, maps in outputs if maps is not None], dim=1)
        return torch.stack(logits, dim=1), outputs[0][0], maps
