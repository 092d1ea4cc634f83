"""What the course of a whole centre line gives away, where a tile of it fooled the model.

A line is its pixels as [x, y], and `wide` is the width of its outline at each.
"""

from collections.abc import Sequence

import numpy as np

from fissura.widths.centre_lines import Numbers
from fissura.widths.scales import Array

Line = tuple[Numbers, Array]

_WIDEST_BRANCH = 1.5
_LEAST_REACH_PX = 36
_LEAST_SLENDERNESS, _AT_THE_BORDER = 10, 2.5
_LEAST_RULED_PX = 60


def crack_lines(found: Sequence[Line], size: tuple[int, ...]) -> list[Line]:
    """Those of one patch that are cracks. A short branch is one, unless it is the wider by far."""
    lines = [line for line in found if not _is_ruled(*line)]
    trunks = [float(np.median(wide)) for pixels, wide in lines if _gets_far(pixels, wide, size)]
    return [line for line in lines if np.median(line[1]) <= _WIDEST_BRANCH * max(trunks, default=0)]


def _gets_far(pixels: Numbers, wide: Array, size: tuple[int, ...]) -> bool:
    """Letters and stains do not get far for their width. A crack may leave the photo first."""
    usual = float(np.median(wide))
    room = np.minimum(pixels, np.subtract(size, 1) - pixels).min(axis=1)
    slenderness = _AT_THE_BORDER if (room < 3 + wide).any() else _LEAST_SLENDERNESS
    reach_px = np.linalg.norm(np.ptp(pixels, axis=0))
    shortest_px = max(min(_LEAST_REACH_PX, min(size) / 2), slenderness * usual)
    return bool(reach_px >= shortest_px)


def _is_ruled(pixels: Numbers, wide: Array) -> bool:
    """Straight but for wear and grit, as joints and formwork lines are. Its ends may curl."""
    usual, trimmed = float(np.median(wide)), len(pixels) // 10
    if len(pixels) < max(_LEAST_RULED_PX, 6 * usual):
        return False
    middle = pixels[trimmed:-trimmed] - pixels[trimmed:-trimmed].mean(axis=0)
    across = np.linalg.eigh(middle.T @ middle)[1][:, 0]
    return bool(np.percentile(np.abs(middle @ across), 80) < 0.4 + usual / 8 + len(pixels) / 700)
