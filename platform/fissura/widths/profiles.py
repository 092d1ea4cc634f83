"""A crack's width from the grey levels across it.

A lens spreads a crack's darkness but keeps its sum. So the width is that sum over the darkness of
the crack's inside, however far below a pixel it is. Only a crack that is wider than the blur shows
its inside. For the others, the darkness is that of cracks whose width was read from a gauge.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fissura.errors import FissuraError
from fissura.widths.scales import Array

# Fitted to the measurements of Benz and Rodehorst (2021), by `make bench ONLY=widths`.
USUAL_DARKNESS = 0.87
_FEWEST_LEVELS = 7
_FLANK_PX = 8
_SHOWS_INSIDE = (2.9, 3.6)
_RESOLVED_PX = (3, 4.5)


@dataclass(frozen=True)
class Dips:
    """The dip in each of several lines of pixels. Darkness is a share of the surface's light."""

    centre_px: Array
    area_px: Array  # Darkness, summed across.
    depth: Array
    span_px: Array  # At half the depth.
    edge_px: Array  # From a quarter to three quarters of the depth.
    surface: Array  # Its grey level.
    grain: Array  # The surface's own scatter, as darkness.

    @property
    def flatness(self) -> Array:
        """2.6 for a blurred line of no width. It grows once the crack is wider than the blur."""
        return self.span_px / self.edge_px


def profile_width_px(grey_levels: ArrayLike) -> float:
    """The width of the crack that a line of pixels crosses at a right angle, one level a pixel.

    The line needs some surface on both sides. Of several cracks, one near the middle is preferred.
    """
    try:
        levels = np.asarray(grey_levels, np.float64)
    except (TypeError, ValueError) as error:
        raise FissuraError(f"The grey levels must be numbers: {error}") from error
    if levels.ndim != 1 or len(levels) < _FEWEST_LEVELS:
        raise FissuraError(f"A profile is one line of at least {_FEWEST_LEVELS} grey levels.")
    if not (np.isfinite(levels).all() and levels.min() >= 0 and levels.any()):
        raise FissuraError("Grey levels must be 0 or more, and not all 0.")
    dips = dip_of(levels)
    return float(widths_px(dips, dips.flatness)[0])


def dip_of(levels: Array) -> Dips:
    return find_dips(levels[None], len(levels) / 6)


def find_dips(levels: Array, spread_px: float) -> Dips:
    """Of each row, the deepest dip within about `spread_px` of its middle."""
    places = np.arange(levels.shape[1])
    rows = np.arange(len(levels))
    # A dip rises again on both sides. The edge of a shadow does not.
    rim = np.minimum(
        np.maximum.accumulate(levels, axis=1), np.maximum.accumulate(levels[:, ::-1], 1)[:, ::-1]
    )
    nearness = 1 / (1 + ((places - places.mean()) / spread_px) ** 2)
    deepest = ((rim - levels) * nearness).argmax(axis=1)
    rim = np.maximum(rim[rows, deepest], 1e-9)
    surface = np.minimum(np.percentile(levels, 75, axis=1), rim)
    left, right = _crossings(surface[:, None] - levels, deepest, 0.5)

    outside = np.maximum(left[:, None] - places, places - right[:, None]) - 1
    clear = (right - left)[:, None] / 8
    flanks = (outside > clear) & (outside < 2 * clear + _FLANK_PX)
    surface = _median(levels, flanks, surface).clip(1e-9, rim)
    darkness = 1 - levels / surface[:, None]
    left, right = _crossings(darkness, deepest, 0.5)
    outer, inner = (np.subtract(*_crossings(darkness, deepest, at)[::-1]) for at in (0.25, 0.75))
    edge = np.maximum((outer - inner) / 2, 0.5)
    margin = np.minimum(edge, 0.5 + (right - left) / 4)
    within = np.minimum(right[:, None] - places, places - left[:, None]) + margin[:, None] + 0.5
    return Dips(
        centre_px=(left + right) / 2 - places.mean(),
        area_px=np.maximum((darkness * within.clip(0, 1)).sum(axis=1), 0),
        depth=np.maximum(darkness[rows, deepest], 0),
        span_px=right - left,
        edge_px=edge,
        surface=surface,
        grain=1.48 * _median(np.abs(darkness), flanks, np.zeros(len(levels))),
    )


def shows_inside(span_px: Array, flatness: Array) -> Array:
    """From 0 for a crack that is narrower than the blur, to 1 for one that is clearly wider."""
    return np.interp(flatness, _SHOWS_INSIDE, (0, 1)) * np.interp(span_px, _RESOLVED_PX, (0, 1))


def widths_px(dips: Dips, flatness: Array, usual_darkness: float = USUAL_DARKNESS) -> Array:
    """`flatness` is the dips' own or, better, the median of their neighbours'."""
    by_area = dips.area_px / np.maximum(usual_darkness, dips.depth)
    return by_area + shows_inside(dips.span_px, flatness) * (dips.span_px - by_area)


def _crossings(darkness: Array, deepest: NDArray[np.intp], share: float) -> tuple[Array, Array]:
    """Where each dip first rises to a share of its depth, to its left and to its right."""
    rows, places = np.arange(len(darkness)), np.arange(darkness.shape[1])
    above = darkness - share * darkness[rows, deepest][:, None]
    risen = above <= 0
    left = np.where(risen & (places < deepest[:, None]), places, 0).max(axis=1)
    right = np.where(risen & (places > deepest[:, None]), places, places[-1]).min(axis=1)

    def between(outer: NDArray[np.intp], inwards: int) -> Array:
        low, high = above[rows, outer], above[rows, outer + inwards]
        return np.asarray(outer + inwards * (-low / np.maximum(high - low, 1e-9)).clip(0, 1))

    return between(left, 1), between(right, -1)


def _median(values: Array, chosen: NDArray[np.bool_], otherwise: Array) -> Array:
    """Of each row's chosen values. NumPy's `nanmedian` takes ten times as long."""
    counts, rows = chosen.sum(axis=1), np.arange(len(values))
    ordered = np.sort(np.where(chosen, values, np.inf), axis=1)
    middle = (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
    return np.where(counts > 0, middle, otherwise)
