"""What the photo networks share: a branch for the tile and one for its spectrum, joined."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn


class Branches(nn.Module):
    """Takes 8-bit tiles, channels last, and their 8-bit spectra. `used` may name one branch."""

    def __init__(self, branches: Mapping[str, Callable[[], nn.Module]], used: str) -> None:
        super().__init__()
        self.branches = nn.ModuleDict(
            {name: branch() for name, branch in branches.items() if used in (name, "both")}
        )
        self.width = sum(int(branch.width) for branch in self.branches.values())  # type: ignore[arg-type,misc]

    def forward(self, image: Tensor, spectrum: Tensor) -> tuple[Tensor, Tensor]:
        planes = {"image": image.permute(0, 3, 1, 2), "spectrum": spectrum.unsqueeze(1)}
        outputs = [branch(planes[name].float()) for name, branch in self.branches.items()]
        return torch.cat([features for features, _ in outputs], dim=1), outputs[0][1]
