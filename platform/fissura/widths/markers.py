"""Finding the printed marker in a photo."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from fissura.widths.scales import SQUARE, Array, homography, mapped
from fissura.widths.surveys import Marker

# Few other programs use this one, so a marker of theirs, of another size, is not taken for ours.
DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_7X7_1000)
CELLS = 9
IDS = 1000

_SEARCHED_PX = 2048
# In logarithms, white paper in a shadow is still far from black ink in the sun.
_LOGS = np.rint(255 * np.log(1 + np.arange(256) / 5) / np.log(52)).astype(np.uint8)
_PAPER = 0.1  # Of the marker's side, all round it.


def find_marker(grey: NDArray[np.uint8]) -> Marker | None:
    """Of several, the one nearest the middle of the photo."""
    factor = math.ceil(max(grey.shape) / _SEARCHED_PX)
    whole = grey[: len(grey) // factor * factor, : grey.shape[1] // factor * factor]
    if min(whole.shape) < CELLS * factor:
        return None
    small = cv2.resize(whole, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    settings = cv2.aruco.DetectorParameters()
    # Each window is one pass over the photo. A high threshold leaves out most of the grain.
    settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 21
    settings.adaptiveThreshConstant = 9
    settings.minMarkerPerimeterRate = 4 * 2 * CELLS / max(small.shape)
    settings.perspectiveRemoveIgnoredMarginPerCell = 0.25
    found, ids, _ = cv2.aruco.ArucoDetector(DICTIONARY, settings).detectMarkers(
        cv2.LUT(small, _LOGS)
    )
    if not found:
        return None
    quads = (np.reshape(found, (-1, 4, 2)).astype(float) + 0.5) * factor - 0.5
    nearest = np.linalg.norm(quads.mean(axis=1) - np.divide(grey.shape[::-1], 2), axis=1).argmin()
    return Marker(int(np.ravel(ids)[nearest]), _refined(grey, _refined(grey, quads[nearest])))


def blank(plane: NDArray[np.uint8], marker: Marker | None, reduction: int = 1) -> None:
    """Set the marker and its white margin to 0, in a plane that is `reduction` times smaller."""
    if marker:
        around = mapped(homography(SQUARE, marker.corners), SQUARE * (1 + 2 * _PAPER) - _PAPER)
        cv2.fillConvexPoly(plane, np.rint(around / reduction).astype(np.int32), 0)


def _refined(grey: NDArray[np.uint8], corners: Array) -> Array:
    """Where lines through its four edges meet. Perspective needs that to a tenth of a pixel."""
    lines = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        length = np.linalg.norm(end - start)
        outwards = (end - start)[::-1] * [1, -1] / length
        reach = min(length / CELLS * 0.45, 10)
        offsets = np.linspace(-reach, reach, 41)
        along = start + np.linspace(0.08, 0.92, 60)[:, None] * (end - start)
        places = (along[:, None] + offsets[:, None] * outwards).astype(np.float32)
        levels = cv2.remap(
            grey, places[..., 0], places[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        rises = np.diff(levels.astype(float), axis=1).clip(0) + 1e-6
        edge = rises @ (offsets[1:] + offsets[:-1]) / 2 / rises.sum(axis=1)
        points = (along + edge[:, None] * outwards).astype(np.float32)
        dx, dy, x, y = cv2.fitLine(points, cv2.DIST_HUBER, 0, 0.01, 0.001).ravel().astype(float)
        lines.append([dy, -dx, dx * y - dy * x])
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    return np.asarray(meetings[:, :2] / meetings[:, 2:])
