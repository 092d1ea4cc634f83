"""Markers to print at true size, and which crack each is for."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import cv2
import pyarrow.compute as pc
from PIL import Image, ImageDraw, ImageFont

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import checked_id
from fissura.errors import FissuraError
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import MARKERS, SURVEYS
from fissura.store.writes import correct
from fissura.widths import scales
from fissura.widths.markers import CELLS, DICTIONARY, IDS
from fissura.widths.scales import MARKER_MM

_PX_PER_MM = 18  # A cell is a whole number of pixels.
_PAGE_MM = (210, 279)  # Fits on A4 and on Letter.
_CARD_MM = (70, 74)
_COLUMNS, _ROWS = 2, 3


class Printed(TypedDict):
    file: str
    markers: list[int]
    size_mm: float


def print_markers(
    file: str | os.PathLike[str] | None = None,
    *,
    marker: int | None = None,
    count: int = 1,
    structure: str | None = None,
    crack: str | None = None,
    printed_mm: float | None = None,
    home: HomeLike = None,
) -> Printed:
    """Write a PDF of `count` markers, from the id `marker` on or with ids that are not in use.

    With `structure` and `crack`, the marker is tied to that crack. `printed_mm` is then the size
    that it came out at, if the printer scaled it.
    """
    home = Home.at(home)
    scales.check(marker_mm=printed_mm)
    if file is not None and Path(file).suffix.lower() != ".pdf":
        raise FissuraError(f"{file}: the name must end in .pdf.")
    tie = {}
    if (structure, crack, printed_mm) != (None, None, None):
        if structure is None or crack is None or count != 1:
            raise FissuraError("To tie a marker, give one marker both a structure and a crack.")
        tie = {"structure": checked_id("structure", structure), "crack": checked_id("crack", crack)}
    ids = _free_ids(home, tie)[:count] if marker is None else range(marker, marker + count)
    if not (0 < count == len(ids) and ids[0] >= 0 and ids[-1] < IDS):
        raise FissuraError(f"Markers have the ids 0 to {IDS - 1}. Ask for fewer, or name an id.")
    for row in Snapshot(home, MARKERS).read(where=pc.field("marker") == ids[0]).to_pylist():
        if row["structure"] == tie.get("structure") and row["crack"] != tie["crack"]:
            raise FissuraError(f"Marker {ids[0]} is for crack {row['crack']} of this structure.")
    path = Path(file or f"marker-{ids[0]}.pdf")
    a_page = _COLUMNS * _ROWS
    first, *rest = (_page(ids[start : start + a_page]) for start in range(0, count, a_page))
    path.parent.mkdir(parents=True, exist_ok=True)
    first.save(path, "PDF", resolution=25.4 * _PX_PER_MM, save_all=True, append_images=rest)
    if tie:
        size = {"size_mm": printed_mm} if printed_mm else {}
        correct(home, MARKERS, [tie | {"marker": ids[0]} | size])
        refresh(home)
    return {"file": str(path), "markers": list(ids), "size_mm": MARKER_MM}


def _free_ids(home: Home, tie: dict[str, str]) -> list[int]:
    """The crack's own, then those that nothing uses, then those that only other structures do."""
    tied = Snapshot(home, MARKERS).read().to_pylist()
    ours = [row for row in tied if row["structure"] == tie.get("structure")]
    own = [row["marker"] for row in ours if row["crack"] == tie["crack"]]
    used = {row["marker"] for row in tied}
    used.update(pc.unique(Snapshot(home, SURVEYS).read(["marker"])["marker"]).to_pylist())
    allowed = set(range(IDS)) - ({row["marker"] for row in ours} if tie else used)
    return own or sorted(allowed, key=lambda marker: (marker in used, marker))


def _page(ids: Sequence[int]) -> Image.Image:
    page = Image.new("1", _px(*_PAGE_MM), 1)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(3 * _PX_PER_MM)
    advice = (
        f"Print at 100%, on matt paper. The black square must measure {MARKER_MM:g} mm.\n"
        "Fix it flat on the surface beside the crack, and leave it there for the next inspection."
    )
    pen.text(_px(35, 18), advice, 0, font, spacing=_PX_PER_MM)
    for number, marker in enumerate(ids):
        row, column = divmod(number, _COLUMNS)
        left, top = 35 + column * _CARD_MM[0], 34 + row * _CARD_MM[1]
        pen.rectangle(_px(left, top, left + _CARD_MM[0], top + _CARD_MM[1]), None, 0, 2)
        cells = Image.fromarray(cv2.aruco.generateImageMarker(DICTIONARY, marker, CELLS))
        square = cells.resize(_px(MARKER_MM, MARKER_MM), Image.Resampling.NEAREST)
        page.paste(square, _px(left + 10, top + 10))
        caption = f"Fissura marker {marker}, {MARKER_MM:g} mm"
        pen.text(_px(left + _CARD_MM[0] / 2, top + 68), caption, 0, font, "mm")
    return page


def _px(*mm: float) -> Any:
    return tuple(round(length * _PX_PER_MM) for length in mm)
