"""From a network's logits to probabilities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.models.network import Outputs
from fissura.photos.whole import whole_photo


@dataclass(frozen=True)
class Calibration:
    """`offset` is added to the log-odds of a crack in a tile.

    The probabilities are true where `cracked_share` of the photos are cracked.
    """

    temperature: float = 1.0
    offset: float = 0.0
    cracked_share: float | None = None

    def parts(self, outputs: Outputs) -> NDArray[np.float64]:
        """Each tap's or tile's probability of each class."""
        logits = outputs.logits.mean(axis=1, dtype=np.float64) / self.temperature
        logits[:, -1] += self.offset
        powers = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: NDArray[np.float64] = powers / powers.sum(axis=1, keepdims=True)
        return shares

    def wholes(self, outputs: Outputs) -> NDArray[np.float64]:
        """Each tap's or photo's probability of each class."""
        parts = self.parts(outputs)
        if len(parts) == len(outputs.grids):
            return parts
        cracked = np.array(
            [whole_photo(tiles, self.cracked_share or 0.5) for tiles in outputs.by_row(parts[:, 1])]
        )
        return np.column_stack([1 - cracked, cracked])
