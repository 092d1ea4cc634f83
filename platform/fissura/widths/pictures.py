"""A photo with its outlines, widths and a scale bar drawn on it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from fissura.lengths import MM, Unit
from fissura.widths import sizes
from fissura.widths.scales import Scale
from fissura.widths.sizes import Size
from fissura.widths.surveys import Marker, Survey

_SHORTEST_PX, _LONGEST_PX = 800, 8200
_MOST_LABELS = 12
_OUTLINE, _MARKER = (255, 60, 0), (0, 150, 255)


def redrawn(
    picture: Image.Image, survey: Survey, scale: Scale | None, longest_px: int, unit: Unit
) -> Image.Image:
    """From a stored survey, which has centre lines and widths instead of a mask."""
    zoom = min(longest_px, max(*picture.size, _SHORTEST_PX)) / max(picture.size)
    mask = np.zeros((round(picture.height * zoom), round(picture.width * zoom)), np.uint8)
    for trace in survey.traces:
        ends = np.stack([trace.places - trace.steps / 2, trace.places + trace.steps / 2], axis=1)
        lines = np.rint(ends * zoom).astype(int).tolist()
        for (start, end), width_px in zip(lines, trace.widths_px * zoom, strict=True):
            cv2.line(mask, start, end, 255, max(round(width_px), 2))
    found = sizes.sizes(survey, scale)
    mm_per_px = sizes.mm_per_px(survey, scale, found) if scale else None
    return annotated(picture, mask, found, survey.marker, mm_per_px, [], zoom, unit)


def annotated(
    picture: Image.Image,
    mask: NDArray[np.uint8],
    cracks: list[Size],
    marker: Marker | None,
    mm_per_px: float | None,
    warnings: list[str],
    zoom: float | None = None,
    shown_in: Unit = MM,
) -> Image.Image:
    """Without a `zoom`, a small photo is enlarged to make room for text, and a huge one reduced."""
    longest_px = max(picture.size)
    zoom = zoom or min(math.ceil(_SHORTEST_PX / longest_px), _LONGEST_PX / longest_px)
    size = round(picture.width * zoom), round(picture.height * zoom)
    unit = max(size) / 1000
    stroke = max(round(1.2 * unit), 2)
    pixels = np.array(picture.resize(size, Image.Resampling.BICUBIC))
    # A little outside the crack, which stays in sight.
    wider = cv2.dilate(cv2.resize(mask, size), np.ones((4 * stroke + 1,) * 2, np.uint8))
    contours, _ = cv2.findContours(wider // 128, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(pixels, contours, -1, _OUTLINE, stroke, cv2.LINE_AA)
    if marker:
        corners = np.rint(marker.corners * zoom).astype(np.int32)
        cv2.polylines(pixels, [corners], True, _MARKER, 2 * stroke, cv2.LINE_AA)
    drawn = Image.fromarray(pixels)
    pen = _Pen(drawn, unit)
    for line, warning in enumerate(warnings):
        pen.label(warning, 0, line * 36 * unit)
    _scale_bar(pen, mm_per_px, zoom, shown_in)
    for number, crack in enumerate(cracks[:_MOST_LABELS], 1):
        text = shown_in.restate(f"{number}: {width_text(crack)}")
        pen.point_at(text, *(zoom * at for at in crack.widest_at))
    return drawn


def width_text(crack: Size) -> str:
    if crack.width_mm is None:
        return f"{crack.width_px:.1f} ± {crack.uncertainty_px:.1f} px"
    return f"{crack.width_mm:.2f} ± {crack.uncertainty_mm:.2f} mm"


class _Pen:
    """White text on black boxes that stay in the picture, and clear of each other if they can."""

    def __init__(self, picture: Image.Image, unit: float) -> None:
        self.draw = ImageDraw.Draw(picture)
        self.size = picture.size
        self.unit = unit
        self._font = ImageFont.load_default(20 * unit)
        self._taken: list[tuple[float, float, float, float]] = []

    def label(self, text: str, x: float, y: float) -> None:
        box = self._box(text, x, y)
        self._taken.append(box)
        self.draw.rectangle(box, "black")
        self.draw.text(_middle(box), text, "white", self._font, "mm")

    def point_at(self, text: str, x: float, y: float) -> None:
        width = self._box(text, 0, 0)[2]
        boxes = [
            self._box(text, x + across, y + down * self.unit)
            for down in (-70, 40, -110, 80, -150, 120)
            for across in (30 * self.unit, -30 * self.unit - width)
        ]
        box = next((box for box in boxes if not any(_meet(box, b) for b in self._taken)), boxes[0])
        self.draw.line([(x, y), _middle(box)], "black", round(2 * self.unit))
        self.draw.circle((x, y), 9 * self.unit, None, "white", round(2 * self.unit))
        self.label(text, *box[:2])

    def _box(self, text: str, x: float, y: float) -> tuple[float, float, float, float]:
        width, height = self.draw.textlength(text, self._font) + 16 * self.unit, 32 * self.unit
        x, y = max(min(x, self.size[0] - width), 0), max(min(y, self.size[1] - height), 0)
        return x, y, x + width, y + height


def _scale_bar(pen: _Pen, mm_per_px: float | None, zoom: float, unit: Unit) -> None:
    a_pixel = (mm_per_px / unit.mm if mm_per_px else 1) / zoom
    most = pen.size[0] / 4 * a_pixel
    decade = 10 ** math.floor(math.log10(most))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= most)
    left, top = 20 * pen.unit, pen.size[1] - 28 * pen.unit
    bar = left, top, left + length / a_pixel, top + 10 * pen.unit
    pen.draw.rectangle(bar, "white", "black", round(2 * pen.unit))
    pen.label(
        f"{length:g} {unit.name if mm_per_px else 'px (no scale)'}", left, top - 36 * pen.unit
    )


def _middle(box: tuple[float, ...]) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _meet(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return all(one[axis] < other[axis + 2] and other[axis] < one[axis + 2] for axis in (0, 1))
