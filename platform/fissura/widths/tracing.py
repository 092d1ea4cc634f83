"""From an outline to cracks: which patches belong together, and the width along them."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.widths import profiles
from fissura.widths.centre_lines import Numbers, centre_lines
from fissura.widths.outlines import LIKELY
from fissura.widths.scales import Array
from fissura.widths.shapes import crack_lines
from fissura.widths.surveys import Trace

Grey = NDArray[np.uint8]

_IN_MASK, _SURE = 170, 200
_LEAST_SURE_SHARE = 0.25
_CELL_PX = 8  # Patches that come within two or three cells of each other are one crack.
_FEWEST_PIXELS = 24
_ALONG_PX = 5
_SMOOTHED_SPOTS = 21
_MOST_BULGE = 1.5
_MOST_SPOTS = 8000


def trace_cracks(grey: Grey, likely: Grey) -> tuple[list[Trace], Grey]:
    """The cracks and their mask. `likely` is each pixel's probability of being on one, to 255."""
    mask = np.zeros_like(grey)
    traces = []
    for box, patch in _patches(likely):
        if (likely[box][patch] > _SURE).mean() < _LEAST_SURE_SHARE:
            continue
        corner = box[1].start, box[0].start
        found = [(pixels + corner, wide) for pixels, wide in centre_lines(patch)]
        lines = crack_lines(found, grey.shape[::-1])
        parts = [part for line in lines if (part := _measured(grey, *line))]
        if parts:
            columns = zip(*parts, strict=True)
            traces.append(Trace(*(np.concatenate(column, dtype=np.float32) for column in columns)))
            mask[box][patch & (likely[box] > _IN_MASK)] = 255
            for pixels, _ in lines:  # So that a faint stretch does not break it.
                mask[pixels[:, 1], pixels[:, 0]] = 255
    return traces, mask


def _patches(likely: Grey) -> Iterator[tuple[tuple[slice, slice], NDArray[np.bool_]]]:
    downs, acrosses = np.divmod(np.flatnonzero(likely >= LIKELY), likely.shape[1])
    cells = np.zeros([length // _CELL_PX + 1 for length in likely.shape], np.uint8)
    cells[downs // _CELL_PX, acrosses // _CELL_PX] = 1
    _, numbers = cv2.connectedComponents(cv2.dilate(cells, np.ones((3, 3), np.uint8)))
    owners = numbers[downs // _CELL_PX, acrosses // _CELL_PX]
    order = owners.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        if len(own) >= _FEWEST_PIXELS:
            rows, columns = downs[own], acrosses[own]
            patch = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1), bool)
            patch[rows - rows.min(), columns - columns.min()] = True
            yield (
                (slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)),
                patch,
            )


def _measured(grey: Grey, pixels: Numbers, wide: Array) -> tuple[Array, ...] | None:
    """The columns of a trace for one centre line, from profiles at right angles to it."""
    usual, widest = np.percentile(wide, [50, 95])
    every = max(2, round(usual / 4), len(pixels) // _MOST_SPOTS + 1)
    line = _smoothed(pixels.astype(float), 1.5 + usual / 4)
    steps = np.gradient(line, axis=0)
    heading = _smoothed(steps, 2)
    across = heading[:, ::-1] * [1, -1] / np.linalg.norm(heading, axis=1, keepdims=True).clip(1e-6)
    spots = np.arange(every // 2, len(line), every)
    reach = round(13 + 1.1 * widest)
    offsets = np.arange(-reach, reach + 1, dtype=np.float32)
    levels = np.zeros((len(spots), len(offsets)), np.float32)
    for shift in np.arange(_ALONG_PX) - _ALONG_PX // 2:  # The mean of a few has less of the grain.
        beside = (spots + shift).clip(0, len(line) - 1)
        xs, ys = (
            (line[beside, axis, None] + across[beside, axis, None] * offsets).astype(np.float32)
            for axis in (0, 1)
        )
        levels += cv2.remap(grey, xs, ys, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
    dips = profiles.find_dips(levels / _ALONG_PX, 1 + usual / 3)
    flatness = _running_median(dips.flatness, 3 * _SMOOTHED_SPOTS)
    widths = profiles.widths_px(dips, flatness)
    # What lies off the outline, or is far wider than it, is a pit, a stain or a joint.
    allowed = np.maximum(wide[spots], usual)
    kept = (np.abs(dips.centre_px) < 2 + allowed / 2) & (widths < 2 + 1.5 * allowed)
    # Nor does a crack open for a short stretch only. That is a chipped edge, or ink.
    kept &= widths < 0.5 + _MOST_BULGE * _running_median(widths, 7 * _SMOOTHED_SPOTS)
    if kept.mean() < 0.3:
        return None
    widths = np.interp(spots, spots[kept], _running_median(widths[kept], _SMOOTHED_SPOTS))
    resolved = profiles.shows_inside(_running_median(dips.span_px, _SMOOTHED_SPOTS), flatness)
    moving = steps[spots].any(axis=1)
    columns = line[spots], steps[spots] * len(line) / len(spots), widths, resolved, dips.edge_px
    return tuple(column[moving] for column in columns)


def _smoothed(points: Array, sigma: float) -> Array:
    """The ends stay where they are."""
    reach = int(3 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=0)
    return np.asarray(windows @ (weights / weights.sum()))


def _running_median(values: Array, count: int) -> Array:
    """Near an end, that of the last `count` values."""
    count = min(count, len(values))
    middles = np.median(np.lib.stride_tricks.sliding_window_view(values, count), axis=1)
    return np.pad(middles, (count // 2, (count - 1) // 2), "edge")
