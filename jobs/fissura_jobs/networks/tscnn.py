"""TSCNN as published: transfer, squeeze-and-excitation and a small convolutional network."""

import math

import torch
from torch import Tensor, nn

from fissura.taps.features import TapSettings
from fissura_jobs.networks import imagenet
from fissura_jobs.networks.tap_map import TapMap
from fissura_jobs.training.recipes import Recipe

_CHANNELS = 64
_SQUEEZE_RATIO = 16


class TSCNN(nn.Module):
    """Two convolutions with pooling, squeeze-and-excitation, and the first of two dense layers.

    The convolutions have the sizes of ResNet-18's first two, and with transfer, their weights.
    """

    width = 128

    def __init__(self, recipe: Recipe, settings: TapSettings) -> None:
        super().__init__()
        self.map = TapMap(recipe.features, settings.mels)
        first = nn.Conv2d(1, _CHANNELS, 7, padding=3, bias=False)
        second = nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1, bias=False)
        if recipe.transfer:
            resnet = imagenet.backbone("resnet18.a1_in1k", transfer=True)
            with torch.no_grad():
                first.weight.copy_(resnet.conv1.weight.sum(1, keepdim=True))  # As for a grey photo.
                second.weight.copy_(resnet.layer1[0].conv1.weight)
        for convolution in (first, second)[: recipe.frozen]:
            convolution.requires_grad_(False)
        self.backbone = nn.Sequential(*_stage(first), *_stage(second))
        self.excitation = _excitation() if recipe.squeeze else None
        places = math.prod(math.ceil(side / 4) for side in settings.shape)
        self.dense = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.3), nn.Linear(_CHANNELS * places, self.width), nn.ReLU()
        )

    def forward(self, mfcc: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.backbone(self.map(mfcc).unsqueeze(1))
        if self.excitation is not None:
            maps = maps * self.excitation(maps)
        return self.dense(maps), maps


def _stage(convolution: nn.Conv2d) -> list[nn.Module]:
    return [convolution, nn.BatchNorm2d(_CHANNELS), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]


def _excitation() -> nn.Module:
    return nn.Sequential(
        nn.AdaptiveAvgPool2d(1),
        nn.Conv2d(_CHANNELS, _CHANNELS // _SQUEEZE_RATIO, 1),
        nn.ReLU(),
        nn.Conv2d(_CHANNELS // _SQUEEZE_RATIO, _CHANNELS, 1),
        nn.Sigmoid(),
    )
