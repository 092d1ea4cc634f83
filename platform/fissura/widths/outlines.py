"""Running the outline model over the parts of a photo that may be cracked."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.models import shipped
from fissura.models.bundle import GRAPH
from fissura.models.network import open_session

Pixels = NDArray[np.uint8]
Box = tuple[slice, slice]

LIKELY = 100  # A pixel that is on a crack.
RULED_OUT = 0.2  # A tile that is less likely than this to be cracked.
_ON_CLUTTER, _CLUTTER_PX = 50, 150
_MARGIN_PX = 32
_MULTIPLE_PX = 32


class Outline(NamedTuple):
    """Each pixel's probability of being on a crack, to 255, and which tiles show clutter.

    That is a joint, a shadow, writing or an object.
    """

    likely: Pixels
    cluttered: NDArray[np.bool_]


def outline(pixels: Pixels, suspect: NDArray[np.bool_], threads: int = 0) -> Outline:
    """Of the tiles that are suspect, and of those that a crack runs on into."""
    found = Outline(np.zeros(pixels.shape[:2], np.uint8), np.zeros_like(suspect))
    downs, acrosses = (
        np.linspace(0, length, count + 1).astype(int).tolist()
        for length, count in zip(pixels.shape[:2], suspect.shape, strict=True)
    )
    unseen = set(itertools.product(*map(range, suspect.shape)))
    waiting = {tile for tile in unseen if suspect[tile]}
    run = partial(_run, _session(), pixels)
    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        while waiting:
            unseen -= waiting
            boxes = {
                (y, x): (slice(*downs[y : y + 2]), slice(*acrosses[x : x + 2])) for y, x in waiting
            }
            waiting = set()
            for (y, x), (crack, clutter) in zip(boxes, pool.map(run, boxes.values()), strict=True):
                found.likely[boxes[y, x]] = crack
                found.cluttered[y, x] = np.count_nonzero(clutter > _ON_CLUTTER) > _CLUTTER_PX
                edges = {
                    (y - 1, x): crack[0],
                    (y + 1, x): crack[-1],
                    (y, x - 1): crack[:, 0],
                    (y, x + 1): crack[:, -1],
                }
                waiting |= {tile for tile, edge in edges.items() if edge.max() >= LIKELY} & unseen
    return found


def _run(session: Any, pixels: Pixels, box: Box) -> Pixels:
    """The model sees a margin round the box, where the photo has one."""
    top, left = (max(side.start - _MARGIN_PX, 0) for side in box)
    seen = pixels[top : box[0].stop + _MARGIN_PX, left : box[1].stop + _MARGIN_PX]
    below, beside = (-length % _MULTIPLE_PX for length in seen.shape[:2])
    padded = cv2.copyMakeBorder(seen, 0, below, 0, beside, cv2.BORDER_REFLECT)
    ((planes,),) = session.run(None, {"image": padded[None]})
    inner = planes[
        :, box[0].start - top : box[0].stop - top, box[1].start - left : box[1].stop - left
    ]
    return np.asarray(inner * 255.99, np.uint8)


@cache
def _session() -> Any:
    return open_session(shipped.OUTLINE_FOLDER / GRAPH, threads=1)
