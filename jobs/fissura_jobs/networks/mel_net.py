"""The default tap network's two kinds of member. They make different mistakes."""

import math

import torch
from torch import Tensor, nn

from fissura.taps.features import TapSettings
from fissura_jobs.networks.tap_map import TapMap
from fissura_jobs.training.recipes import Recipe

_CHANNELS = 64


class AlongTime(nn.Module):
    """Two convolutions along time, with the bands as channels, pooled over time.

    Which frequencies ring is what tells a tap, so filters do not slide along frequency.
    """

    width = 2 * _CHANNELS

    def __init__(self, recipe: Recipe, settings: TapSettings) -> None:
        super().__init__()
        self.map = TapMap(recipe.features, settings.mels)
        self.convolutions = nn.Sequential(*_stage(settings.mels, 1), *_stage(_CHANNELS, 2))
        self.dropout = nn.Dropout(0.2)

    def forward(self, mfcc: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.convolutions(self.map(mfcc))
        return self.dropout(torch.cat([maps.mean(2), maps.amax(2)], dim=1)), maps.unsqueeze(1)


class Dense(nn.Module):
    """One dense layer on the whole map."""

    width = 128

    def __init__(self, recipe: Recipe, settings: TapSettings) -> None:
        super().__init__()
        self.map = TapMap(recipe.features, settings.mels)
        self.layers = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(math.prod(settings.shape), self.width),
            nn.BatchNorm1d(self.width),
            nn.ReLU(),
        )

    def forward(self, mfcc: Tensor) -> tuple[Tensor, None]:
        return self.layers(self.map(mfcc) - 1), None  # About zero, so that dropout adds no offset.


def _stage(inputs: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv1d(inputs, _CHANNELS, 3, stride, padding=1, bias=False)
    return [convolution, nn.BatchNorm1d(_CHANNELS), nn.ReLU()]
