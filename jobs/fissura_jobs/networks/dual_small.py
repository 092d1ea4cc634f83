"""Small networks with both inputs: one made for hairlines, and one from ImageNet."""

from functools import partial

import torch
from torch import Tensor, nn

from fissura.photos.features import PhotoSettings
from fissura_jobs.networks import imagenet
from fissura_jobs.networks.branches import Branches
from fissura_jobs.training.recipes import Recipe

_CHANNELS = 96


class _Image(nn.Module):
    """Its first map is of where the cracks are, which drawn cracks teach it cell by cell."""

    width = 2 * _CHANNELS

    def __init__(self, convolutions: nn.Module) -> None:
        super().__init__()
        self.convolutions = convolutions
        self.cells = nn.Conv2d(_CHANNELS, 1, 1)
        self.dropout = nn.Dropout(0.1)
        assert self.cells.bias is not None
        nn.init.constant_(self.cells.bias, -3)  # Few cells are cracked.

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        # In units of the surface's own grain, so that exposure drops out and a hairline on a smooth
        # wall stands out as a crack on a rough deck does.
        sample = pixels[:, :, ::4, ::4]
        grain = (sample[:, 1:2, 1:] - sample[:, 1:2, :-1]).abs().mean((2, 3), keepdim=True)
        maps = self.convolutions((pixels - sample.mean((2, 3), keepdim=True)) / (2 * grain + 4))
        # A crack counts wherever in the tile it lies, so the maps are pooled, not flattened.
        features = self.dropout(torch.cat([maps.amax((2, 3)), maps.mean((2, 3))], dim=1))
        return features, torch.cat([self.cells(maps), maps], dim=1)


class _Spectrum(nn.Module):
    width = 16

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(*_stage(1, 8, stride=2), *_stage(8, self.width, stride=2))

    def forward(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.convolutions(levels / 64 - 1.5)
        return maps.mean((2, 3)), maps


def hairline_net(recipe: Recipe, settings: PhotoSettings) -> Branches:
    """It shrinks its maps by max-pooling, which keeps a line one pixel wide."""
    convolutions = nn.Sequential(
        *_stage(3, 16, size=5, stride=2, pooled=True),
        *_stage(16, 32, pooled=True),
        *_stage(32, 48),
        *_stage(48, 64, pooled=True),
        *_stage(64, _CHANNELS),
        *_stage(_CHANNELS, _CHANNELS, dilation=2),
    )
    return Branches(
        {"image": partial(_Image, convolutions), "spectrum": _Spectrum}, recipe.branches
    )


def mobile_net(recipe: Recipe, settings: PhotoSettings) -> Branches:
    """The first four stages of MobileNetV3-small. The rest tell objects apart, and add nothing."""
    whole = imagenet.backbone("mobilenetv3_small_100.lamb_in1k", recipe.transfer)
    convolutions = nn.Sequential(
        whole.conv_stem, whole.bn1, *whole.blocks[:4], *_stage(48, _CHANNELS, size=1)
    )
    return Branches(
        {"image": partial(_Image, convolutions), "spectrum": _Spectrum}, recipe.branches
    )


def _stage(
    inputs: int,
    outputs: int,
    size: int = 3,
    stride: int = 1,
    dilation: int = 1,
    pooled: bool = False,
) -> list[nn.Module]:
    """Pooling before the activation gives that a quarter of the work."""
    padding = size // 2 * dilation
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return [
        convolution,
        *[nn.MaxPool2d(2)] * pooled,
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    ]
