"""TSCNN: a small convolutional network with squeeze-and-excitation, on a tap's MFCC map."""

from torch import Tensor, nn

_CHANNELS = 64
_SQUEEZE_RATIO = 16


class TSCNN(nn.Module):
    """Two convolutions with pooling, squeeze-and-excitation, two dense layers."""

    def __init__(self, classes: int, shape: tuple[int, int]) -> None:
        super().__init__()
        self.backbone = nn.Sequential(*_stage(1, 32), *_stage(32, _CHANNELS))
        self.excitation = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(_CHANNELS, _CHANNELS // _SQUEEZE_RATIO, 1),
            nn.ReLU(),
            nn.Conv2d(_CHANNELS // _SQUEEZE_RATIO, _CHANNELS, 1),
            nn.Sigmoid(),
        )
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(_CHANNELS * (shape[0] // 4) * (shape[1] // 4), 128),
            nn.ReLU(),
            nn.Linear(128, classes),
        )

    def forward(self, mfcc: Tensor) -> Tensor:
        maps = self.backbone(mfcc.unsqueeze(1))
        logits: Tensor = self.head(maps * self.excitation(maps))
        return logits


def _stage(inputs: int, outputs: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]
