"""The dual-input network as published."""

from functools import partial

from torch import Tensor, nn

from fissura.photos.features import PhotoSettings
from fissura_jobs.networks.branches import Branches
from fissura_jobs.training.recipes import Recipe

_FILTERS = (32, 64, 64, 64, 128)
_POOLED_AFTER = (0, 1, 3)


class _Branch(nn.Module):
    """Five 3x3 convolutions with batch norm and tanh, three max-poolings, dropout, and dense."""

    width = 64

    def __init__(self, channels: int, side: int, shrink: int) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.AvgPool2d(shrink)]
        for number, filters in enumerate(_FILTERS):
            convolution = nn.Conv2d(channels, filters, 3, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(filters), nn.Tanh()]
            layers += [nn.MaxPool2d(2)] if number in _POOLED_AFTER else []
            channels = filters
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(
            nn.Dropout(0.3),
            nn.Flatten(),
            nn.Linear(channels * (side // shrink // 8) ** 2, self.width),
            nn.BatchNorm1d(self.width),
            nn.Tanh(),
        )

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.convolutions(planes / 128 - 1)
        return self.dense(maps), maps


def dual_input(recipe: Recipe, settings: PhotoSettings) -> Branches:
    """The tile is halved to 128 px, and its spectrum is that of a picture of that size."""
    image, spectrum = (
        partial(_Branch, 3, settings.tile_px, 2),
        partial(_Branch, 1, settings.bins, 1),
    )
    return Branches({"image": image, "spectrum": spectrum}, recipe.branches)
