"""Judging a photo as a whole, from its tiles."""

import numpy as np
from numpy.typing import NDArray

_FAINT_SHARE = 0.25  # Of the tiles that a crack crosses, those in which it does not show.
_MOST_EVIDENCE = 30  # A stain or a joint can fool the network completely in one tile.


def whole_photo(tiles: NDArray[np.float64], cracked_share: float) -> float:
    """The probability of a crack somewhere, from that of each tile in the grid.

    A tile's evidence is its odds against those of `cracked_share`, which its probability assumes.
    A crack runs on into the next tile, and a false alarm does not. So the photo's odds are the
    evidence for two or three tiles in a row, averaged over every such row. The best row would find
    a crack in any wall that is large enough.
    """
    if tiles.size == 1:
        return float(tiles.item())
    ratio = tiles / (1 - tiles + 1e-9) * (1 - cracked_share) / cracked_share
    evidence = np.minimum(_FAINT_SHARE + (1 - _FAINT_SHARE) * ratio, _MOST_EVIDENCE)
    found, possible = _rows(evidence), _rows(np.ones_like(evidence))
    odds = np.mean([a / b for a, b in zip(found, possible, strict=True) if b])
    # A rough surface makes every tile a little suspect. That is not many pieces of evidence.
    return float(min(odds / (1 + odds), tiles.max()))


def _rows(evidence: NDArray[np.float64]) -> tuple[float, float]:
    """The sums of the products over all pairs of neighbours, and over all chains of three."""
    around, squares = _around(evidence), _around(evidence**2)
    return float((evidence * around).sum()), float((evidence * (around**2 - squares)).sum())


def _around(values: NDArray[np.float64]) -> NDArray[np.float64]:
    blocks = np.lib.stride_tricks.sliding_window_view(np.pad(values, 1), (3, 3))
    return np.asarray(blocks.sum(axis=(2, 3)) - values)
