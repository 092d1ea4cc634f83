"""A small U-Net that says of each pixel whether it is on a crack, and whether on clutter."""

from itertools import pairwise

import torch
from torch import Tensor, nn

_CHANNELS = (16, 32, 48, 96, 128)


class OutlineNet(nn.Module):
    """From 8-bit RGB, with sides that 32 divides, to two planes of log-odds.

    No layer works at full size, which would double the time. The last one answers for four pixels.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first = _stage(3, _CHANNELS[0], size=6, stride=2)
        pairs = list(pairwise(_CHANNELS))
        self.downs = nn.ModuleList(
            nn.Sequential(_stage(fine, coarse, size=4, stride=2), _Residual(coarse))
            for fine, coarse in pairs
        )
        # It takes a long view to tell a crack from a joint.
        self.bottom = _Residual(_CHANNELS[-1])
        self.narrowings = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairs)
        self.ups = nn.ModuleList(_stage(fine, fine) for fine, _ in pairs)
        self.last = nn.Conv2d(_CHANNELS[0], 2 * 4, 3, padding=1)
        assert self.last.bias is not None
        nn.init.constant_(self.last.bias, -3)  # Few pixels are on a crack.

    def forward(self, image: Tensor) -> Tensor:
        # Differences of logarithms do not depend on the exposure.
        maps = self.first(2 * torch.log((image.permute(0, 3, 1, 2).float() + 24) / 160))
        skips = []
        for down in self.downs:
            skips.append(maps)
            maps = down(maps)
        maps = self.bottom(maps)
        for narrowing, up in zip(self.narrowings[::-1], self.ups[::-1], strict=True):
            maps = up(skips.pop() + nn.functional.interpolate(narrowing(maps), scale_factor=2))
        return nn.functional.pixel_shuffle(self.last(maps), 2)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_stage(channels, channels), _stage(channels, channels)[:-1])

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(maps + self.layers(maps))


def _stage(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
