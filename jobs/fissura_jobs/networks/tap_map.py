"""The first layer of every tap network."""

import numpy as np
import scipy.fft
import torch
from torch import Tensor, nn


class TapMap(nn.Module):
    """Passes a tap's MFCC map on, or undoes its DCT to give the log-mel map."""

    def __init__(self, features: str, mels: int) -> None:
        super().__init__()
        matrix = np.eye(mels)
        if features == "log-mel":
            matrix = scipy.fft.idct(matrix, norm="ortho", axis=0)
        self.matrix = nn.Buffer(torch.tensor(matrix, dtype=torch.float32))

    def forward(self, mfcc: Tensor) -> Tensor:
        return self.matrix @ mfcc
