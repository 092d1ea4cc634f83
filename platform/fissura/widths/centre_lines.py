"""The centre lines of an outline. The work grows with the cracks, not with the photo."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.intp]


def centre_lines(mask: NDArray[np.bool_]) -> list[tuple[Numbers, NDArray[np.float64]]]:
    """Each line's pixels in order, as [x, y], and about how wide the outline is at each.

    The longest line through a patch comes whole, and its branches come as lines of their own.
    """
    stride = mask.shape[1] + 2
    around = np.array([-stride, 1 - stride, 1, 1 + stride, stride, stride - 1, -1, -1 - stride])
    widths = _thinned(np.pad(mask, 1).ravel(), around)
    lines = []
    for line, is_branch in _walks(set(widths), around.tolist()):
        wide = np.array([widths[pixel] for pixel in line], float)
        # Thinning leaves a spur at each bump of the outline.
        if len(line) > (8 + 1.5 * wide.max() if is_branch else 8):
            lines.append((np.column_stack(np.divmod(line, stride)[::-1]) - 1, wide))
    return lines


def _thinned(pixels: NDArray[np.bool_], around: Numbers) -> dict[int, int]:
    """The pixels that peeling leaves, each with the number of layers that were peeled beside it."""
    left = np.flatnonzero(pixels)
    layers = np.zeros(len(pixels), np.uint16)
    rim = left[~pixels[left[:, None] + around[::2]].all(axis=1)]
    passes = idle = 0
    while idle < 2:
        codes = np.packbits(pixels[rim[:, None] + around], axis=1, bitorder="little")[:, 0]
        goes = _removable(passes % 2)[codes]
        passes, idle = passes + 1, 0 if goes.any() else idle + 1
        pixels[rim[goes]] = False
        bared = (rim[goes, None] + around).ravel()
        bared = bared[pixels[bared]]
        layers[bared] = passes
        rim = np.concatenate([rim[~goes], bared])
        rim.sort()
        rim = rim[np.diff(rim, prepend=-1) > 0]
    left = left[pixels[left]]
    return dict(zip(left.tolist(), (layers[left] + 1).tolist(), strict=True))


@cache
def _removable(side: int) -> NDArray[np.bool_]:
    """Guo and Hall's rule, for each pattern of neighbours, clockwise from the one above."""
    near = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little") > 0
    sides, corners = near[:, ::2], near[:, 1::2]
    following = np.roll(sides, -1, axis=1)
    pieces = (~sides & (corners | following)).sum(axis=1)
    count = np.minimum((sides | corners).sum(axis=1), (corners | following).sum(axis=1))
    turned = np.roll(near, 4 * side, axis=1)
    sheltered = (turned[:, 0] | turned[:, 1] | ~turned[:, 3]) & turned[:, 2]
    return np.asarray((pieces == 1) & (count >= 2) & (count <= 3) & ~sheltered)


def _walks(pixels: set[int], around: list[int]) -> Iterator[tuple[list[int], bool]]:
    """From each pixel that is farthest from one end of its patch, back to a line already walked."""
    while pixels:
        end = next(reversed(_routes(next(iter(pixels)), pixels, around)))
        routes = _routes(end, pixels, around)
        for start in reversed(routes):
            line, pixel = [], start
            while pixel in pixels:
                pixels.remove(pixel)
                line.append(pixel)
                pixel = routes[pixel]
            if line:
                yield line, pixel >= 0


def _routes(start: int, pixels: set[int], around: list[int]) -> dict[int, int]:
    """For each pixel of a patch, nearest first, the next one on the way to `start`."""
    routes, waiting = {start: -1}, [start]
    for pixel in waiting:
        for step in around:
            if pixel + step in pixels and pixel + step not in routes:
                routes[pixel + step] = pixel
                waiting.append(pixel + step)
    return routes
