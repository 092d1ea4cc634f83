"""From a photo's pixels to millimetres on the surface."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.errors import FissuraError
from fissura.widths.surveys import Marker

Array = NDArray[np.floating]

MARKER_MM = 50.0
LARGEST_MM_PER_PX = 100
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)

_STATED_ERROR = 0.03  # Assumed, for a camera that is not quite square to the surface.
_PRINTING_ERROR = 0.01


@dataclass(frozen=True)
class Scale:
    """`to_mm` is a homography."""

    to_mm: Array
    marker: Marker | None = None

    def local(self, places: Array) -> Array:
        """For each place, the matrix that turns a small step in pixels into one in mm."""
        depths = places @ self.to_mm[2, :2] + self.to_mm[2, 2]
        linear = self.to_mm[:2, :2] - mapped(self.to_mm, places)[:, :, None] * self.to_mm[2, :2]
        return np.asarray(linear / depths[:, None, None])

    def mm_per_px(self, place: Array) -> float:
        return float(np.sqrt(np.abs(np.linalg.det(self.local(place[None])[0]))))

    def error(self, place: Array) -> float:
        """Relative, at 95%. A marker's perspective is less sure the farther it is carried."""
        if self.marker is None:
            return _STATED_ERROR
        corners = self.marker.corners
        side_px = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1).mean()
        sides_away = np.linalg.norm(place - corners.mean(axis=0)) / side_px
        return float(_PRINTING_ERROR + sides_away * (0.003 + 0.6 / side_px))


def scale_of(
    marker: Marker | None, mm_per_px: float | None = None, marker_mm: float | None = None
) -> Scale | None:
    """A scale that is stated wins over a marker's."""
    if mm_per_px:
        return Scale(np.diag([mm_per_px, mm_per_px, 1.0]))
    if marker is None:
        return None
    return Scale(homography(marker.corners, SQUARE * (marker_mm or MARKER_MM)), marker)


def check(mm_per_px: float | None = None, marker_mm: float | None = None) -> None:
    if mm_per_px is not None and not 0 < mm_per_px <= LARGEST_MM_PER_PX:
        raise FissuraError(f"The scale must be over 0 and at most {LARGEST_MM_PER_PX} mm a pixel.")
    if marker_mm is not None and not 5 <= marker_mm <= 1000:
        raise FissuraError("A marker's black square must be 5 to 1000 mm wide.")


def homography(corners: Array, onto: Array) -> Array:
    """The one that takes four points onto four others."""
    rows = [
        row
        for (x, y), (u, v) in zip(corners, onto, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    return np.append(np.linalg.solve(rows, onto.ravel()), 1).reshape(3, 3)


def mapped(matrix: Array, places: Array) -> Array:
    moved = places @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[:, :2] / moved[:, 2:])
