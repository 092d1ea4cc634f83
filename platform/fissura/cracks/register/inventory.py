"""The US National Bridge Inventory, as the Federal Highway Administration publishes it."""

import html
import re

from fissura.cracks.register.tables import Listed, has_header, read_list
from fissura.sheets.files import Source
from fissura.store.tables import Row

RATINGS = {
    "deck_rating": "deck cond 058",
    "superstructure_rating": "superstructure cond 059",
    "substructure_rating": "substructure cond 060",
    "culvert_rating": "culvert cond 062",
}
_HEADERS = {
    "structure": "structure number 008",
    "state": "state code 001",
    "record": "record type 005a",
    "carried": "facility carried 007",
    "crossed": "features desc 006a",
    "latitude": "lat 016",
    "longitude": "long 017",
    "year_built": "year built 027",
    "material": "structure kind 043a",
    "deck_material": "deck structure type 107",
    "condition": "bridge condition",
    **RATINGS,
}
_MATERIALS = {
    **dict.fromkeys("12", "reinforced"),
    **dict.fromkeys("34", "steel"),
    **dict.fromkeys("56", "prestressed"),
    "7": "timber",
    "8": "masonry",
    "9": "other",
    "0": "other",
}
_DECKS = {**dict.fromkeys("12", "reinforced"), **dict.fromkeys("3456", "steel"), "8": "timber"}
_CONDITIONS = {"G": "good", "F": "fair", "P": "poor"}
# The file has no signs. American Samoa lies south, and Guam and the Northern Marianas east.
_SOUTH, _EAST = ("60",), ("66", "69")
_LATITUDES, _LONGITUDES = (13, 72), (64, 180)


def read_inventory(source: Source) -> tuple[Listed, dict[int, Row]] | None:
    """None for any other file."""
    if not has_header(source, _HEADERS, ["structure"]):
        return None
    with source.open() as file:
        # Published with single quotes. A spreadsheet saves it again with double ones.
        quote = '"' if re.search(b'[,;\t]"', file.read(10_000).replace(b"\0", b"")) else "'"
    listed = read_list(source, _HEADERS, ["structure"], quote)
    listed.notes.clear()
    # Other records are of the roads that pass under a bridge.
    records = {n: cells for n, cells in listed.records().items() if cells.get("record", "1") == "1"}
    return listed, {line: _structure(cells) for line, cells in records.items()}


def _structure(cells: Row) -> Row:
    ends = (html.unescape(cells.get(end, "")).strip("' ") for end in ("carried", "crossed"))
    state = cells.get("state", "").zfill(2)
    row = {
        "structure": cells.get("structure", "").strip("' "),
        "state": state,
        "name": " over ".join(filter(None, ends)) or None,
        "material": _MATERIALS.get(cells.get("material", "")),
        "deck_material": _DECKS.get(cells.get("deck_material", "")),
        "condition": _CONDITIONS.get(cells.get("condition", "")),
        **{n: int(cells[n]) for n in (*RATINGS, "year_built") if cells.get(n, "").isdecimal()},
    }
    north, west = cells.get("latitude", ""), cells.get("longitude", "")
    latitude, longitude = _degrees(north, _LATITUDES), _degrees(west, _LONGITUDES)
    if latitude is None or longitude is None:
        return row | {"flag": f"impossible coordinates: {north or 'none'}, {west or 'none'}"}
    return row | {
        "latitude": -latitude if state in _SOUTH else latitude,
        "longitude": longitude if state in _EAST else -longitude,
    }


def _degrees(packed: str, within: tuple[int, int]) -> float | None:
    """From degrees, minutes and hundredths of a second, written without anything between."""
    if not packed.isdecimal():
        return None
    degrees, rest = divmod(int(packed), 1_000_000)
    minutes, hundredths = divmod(rest, 10_000)
    if minutes >= 60 or hundredths > 6000 or not within[0] <= degrees < within[1]:
        return None
    return round(degrees + minutes / 60 + hundredths / 360_000, 6)
