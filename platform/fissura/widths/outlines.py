"""Running the outline model over the parts of a photo that may be cracked."""

import itertools
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.models import shipped
from fissura.models.bundle import GRAPH
from fissura.models.network import open_session

Pixels = NDArray[np.uint8]

_RULED_OUT = 0.1  # A tile that is less likely than this to be cracked.
LIKELY = 128  # A pixel that is on a crack.
_MARGIN_PX = 32
_MULTIPLE_PX = 32


def outline(pixels: Pixels, tiles: NDArray[np.float64], threads: int = 0) -> Pixels:
    """Each pixel's probability of being on a crack, to 255. `tiles` has the classifier's.

    A tile that a crack runs into is not ruled out, whatever the classifier made of it.
    """
    likely = np.zeros(pixels.shape[:2], np.uint8)
    downs, acrosses = (
        np.linspace(0, length, count + 1).astype(int).tolist()
        for length, count in zip(pixels.shape[:2], tiles.shape, strict=True)
    )
    unseen = set(itertools.product(*map(range, tiles.shape)))
    waiting = sorted(tile for tile in unseen if tiles[tile] >= _RULED_OUT)
    unseen -= set(waiting)
    for row, column in waiting:
        box = slice(*downs[row : row + 2]), slice(*acrosses[column : column + 2])
        likely[box] = found = _run(pixels, box, threads)
        edges = {(-1, 0): found[0], (1, 0): found[-1], (0, -1): found[:, 0], (0, 1): found[:, -1]}
        reached = {(row + y, column + x) for (y, x), edge in edges.items() if edge.max() >= LIKELY}
        waiting += sorted(reached & unseen)
        unseen -= reached
    return likely


def _run(pixels: Pixels, box: tuple[slice, slice], threads: int) -> Pixels:
    """The model sees a margin round the box, where the photo has one."""
    top, left = (max(side.start - _MARGIN_PX, 0) for side in box)
    seen = pixels[top : box[0].stop + _MARGIN_PX, left : box[1].stop + _MARGIN_PX]
    below, beside = (-length % _MULTIPLE_PX for length in seen.shape[:2])
    padded = cv2.copyMakeBorder(seen, 0, below, 0, beside, cv2.BORDER_REFLECT)
    ((answer,),) = _session(threads).run(None, {"image": padded[None]})
    inner = answer[box[0].start - top : box[0].stop - top, box[1].start - left : box[1].stop - left]
    return np.asarray(inner * 255.99, np.uint8)


@lru_cache(maxsize=2)
def _session(threads: int) -> Any:
    return open_session(shipped.OUTLINE_FOLDER / GRAPH, threads)
