"""The dual-input network: one branch for a tile and one for its Fourier spectrum."""

import torch
from torch import Tensor, nn

_FILTERS = (32, 64, 64, 64, 128)
_POOLED_AFTER = (0, 1, 3)
_FEATURES = 64


class Branch(nn.Module):
    """Five 3x3 convolutions with batch norm, three max-poolings, dropout and dense.

    The published network has tanh after each convolution. ReLU learns hairline cracks much sooner.
    """

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for number, filters in enumerate(_FILTERS):
            layers.append(nn.Conv2d(channels, filters, 3, 1 if number else stride, 1, bias=False))
            # Pooling before the activation gives it a quarter of the work.
            layers += [nn.MaxPool2d(2)] if number in _POOLED_AFTER else []
            layers += [nn.BatchNorm2d(filters), nn.ReLU()]
            channels = filters
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(2 * channels, _FEATURES),
            nn.BatchNorm1d(_FEATURES),
            nn.Tanh(),
        )

    def forward(self, planes: Tensor) -> Tensor:
        maps = self.convolutions(planes)
        # A crack counts wherever in the tile it lies, so the maps are pooled, not flattened.
        features: Tensor = self.dense(torch.cat([maps.amax((2, 3)), maps.mean((2, 3))], dim=1))
        return features


class DualInput(nn.Module):
    """Takes 8-bit tiles, channels last, and their 8-bit spectra."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.image = Branch(3, stride=2)
        self.spectrum = Branch(1, stride=1)
        self.head = nn.Linear(2 * _FEATURES, classes)

    def forward(self, image: Tensor, spectrum: Tensor) -> Tensor:
        pixels = image.permute(0, 3, 1, 2).float()
        contrast = pixels / (pixels.mean((2, 3), keepdim=True) + 8) - 1  # Exposure drops out.
        levels = spectrum.unsqueeze(1).float() / 64 - 1.5
        logits: Tensor = self.head(torch.cat([self.image(contrast), self.spectrum(levels)], dim=1))
        return logits
