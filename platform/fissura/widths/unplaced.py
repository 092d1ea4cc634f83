"""Photos that are of no structure yet, and a person's choice for them."""

from typing import TypedDict

import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import Changed, checked_id
from fissura.errors import FissuraError
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FILE_KEY, FILES, STRUCTURES, WIDTHS, Row
from fissura.store.writes import correct
from fissura.widths import scales
from fissura.widths.measuring import measure_pending
from fissura.widths.places import NEAR_M, distance_m

_MOST_OFFERED = 5
_ID_DIGITS = 12


class Unplaced(TypedDict):
    """`photo` is the start of its SHA-256. `nearby` has `structure`, `name` and `distance_m`."""

    photo: str
    path: str
    time: str | None
    marker: int | None
    latitude: float | None
    longitude: float | None
    width_mm: float | None
    nearby: list[Row]


def unplaced_photos(*, home: HomeLike = None) -> list[Unplaced]:
    """The measured photos without a structure, each with those near where it was taken."""
    home = Home.at(home)
    structures = Snapshot(home, STRUCTURES).read(where=pc.field("latitude").is_valid()).to_pylist()
    photos = Snapshot(home, WIDTHS).read(where=pc.field("structure").is_null()).sort_by("path")
    return [
        Unplaced(
            photo=photo["sha256"][:_ID_DIGITS],
            path=photo["path"],
            time=photo["time"] and photo["time"].isoformat(),
            marker=photo["marker"],
            latitude=photo["latitude"],
            longitude=photo["longitude"],
            width_mm=photo["width_mm"],
            nearby=_nearby(photo, structures),
        )
        for photo in photos.to_pylist()
    ]


def place_photo(
    photo: str,
    *,
    structure: str | None = None,
    crack: str | None = None,
    mm_per_px: float | None = None,
    home: HomeLike = None,
) -> Changed:
    """Give a stored photo, named by its id or its path, a structure, a crack or a scale."""
    home = Home.at(home)
    scales.check(mm_per_px)
    names = {"structure": structure, "crack": crack}
    stated: Row = {what: checked_id(what, name) for what, name in names.items() if name is not None}
    stated |= {"mm_per_px": mm_per_px} if mm_per_px else {}
    if not stated:
        raise FissuraError("Give the photo a structure, a crack or a scale.")
    named = pc.field("path") == photo
    if len(photo) >= _ID_DIGITS:
        named |= pc.starts_with(pc.field("sha256"), photo)
    files = Snapshot(home, FILES).read(FILE_KEY, named & (pc.field("kind") == "photo"))
    contents = pc.unique(files["sha256"]).to_pylist()
    if not contents:
        raise FissuraError(f"No stored photo has the id or path {photo!r}.")
    if contents[1:]:
        ids = ", ".join(sorted(content[:_ID_DIGITS] for content in contents))
        raise FissuraError(f"Several photos have the path {photo!r}. Name one by its id: {ids}.")
    return restate_file(home, contents[0], stated)


def restate_file(home: Home, sha256: str, stated: Row) -> Changed:
    """Correct what is said of a recording or photo, in every dataset that has it."""
    own = pc.field("sha256") == sha256
    files = Snapshot(home, FILES).read(FILE_KEY, within=own)
    changed = correct(home, FILES, [row | stated for row in files.to_pylist()])
    measure_pending(home, own)
    refresh(home)
    return {"changed": len(changed)}


def _nearby(photo: Row, structures: list[Row]) -> list[Row]:
    near = [
        {
            "structure": structure["structure"],
            "name": structure["name"],
            "distance_m": round(metres),
        }
        for structure in (structures if photo["latitude"] is not None else ())
        if abs(structure["latitude"] - photo["latitude"]) < 0.01
        and (metres := distance_m(photo, structure)) is not None
        and metres <= NEAR_M
    ]
    return sorted(near, key=lambda row: row["distance_m"])[:_MOST_OFFERED]
