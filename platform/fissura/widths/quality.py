"""How sharp and how bright a photo is."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.widths.surveys import Trace

_PATCH_PX = 160
_PATCHES = 16
_FINE_PX, _COARSE_PX = 1.2, 3.0
_EDGE_IN_SIGMAS = 1.1  # 0.9 for a thin line, and 1.35 for a step.
_SURFACE_PX = 2.1  # Concrete's own mottling passes for up to this much blur.
_MOST_BLUR_PX = 20.0


def blur_and_grey(grey: NDArray[np.uint8], traces: list[Trace]) -> tuple[float, float]:
    """Around the cracks, or all over if there are none."""
    if traces:
        places = np.concatenate([trace.places for trace in traces])
        places = places[np.linspace(0, len(places) - 1, _PATCHES).astype(int)]
    else:
        shares = (np.argwhere(np.ones((4, 4))) + 0.5) / 4
        places = shares * grey.shape[::-1]
    room = np.maximum(np.subtract(grey.shape[::-1], _PATCH_PX), 0)
    corners = np.unique(((places - _PATCH_PX / 2) // 32 * 32).clip(0, room).astype(int), axis=0)
    patches = [grey[y : y + _PATCH_PX, x : x + _PATCH_PX].astype(np.float32) for x, y in corners]
    levels = [np.percentile(patch[::4, ::4], 65) for patch in patches]
    blur_px = float(np.median([_blur_px(patch) for patch in patches]))
    if traces:  # A wide crack passes for blur, but no photo is softer than its sharpest edges.
        edges_px = np.concatenate([trace.edges_px for trace in traces])
        blur_px = min(blur_px, float(np.percentile(edges_px, 25)) / _EDGE_IN_SIGMAS)
    else:
        blur_px = max(blur_px**2 - _SURFACE_PX**2, 0) ** 0.5
    return round(blur_px, 2), float(np.median(levels))


def _blur_px(patch: NDArray[np.float32]) -> float:
    """More blur takes much from the steepest slopes of a sharp photo, and little from a soft one.

    The slope of a thin line or of grain falls with the square of the blur.
    """
    slopes = []
    for sigma in (_FINE_PX, _COARSE_PX):
        soft = np.asarray(cv2.GaussianBlur(patch, (0, 0), sigma), np.float32)
        squares = (soft[1:-1:2, 2::2] - soft[1:-1:2, :-2:2]) ** 2
        squares += (soft[2::2, 1:-1:2] - soft[:-2:2, 1:-1:2]) ** 2
        slopes.append(np.sqrt(np.percentile(squares, 99)))
    ratio = max(float(slopes[0] / (slopes[1] + 1e-6)), 1.001)
    variance = (_COARSE_PX**2 - ratio * _FINE_PX**2) / (ratio - 1)
    return min(max(variance, 0.0) ** 0.5, _MOST_BLUR_PX)
