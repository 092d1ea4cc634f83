"""What the owner says of structures."""

import re
from contextlib import suppress

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import Changed, checked_id, checked_setting, given, inventory
from fissura.cracks.register.tables import STRUCTURE_ID, Listed, read_list
from fissura.errors import FissuraError
from fissura.imports.lists import ImportedList, store_list
from fissura.media.archives import Upload
from fissura.sheets.files import File, list_source
from fissura.sheets.times import parse_zone
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import STRUCTURES, Row
from fissura.store.writes import correct

_HEADERS = {
    "name": r"((structure|bridge) )?name|description",
    "structure": rf"{STRUCTURE_ID}|id",
    "latitude": r"lat(itude)?( deg\w*)?",
    "longitude": r"(lon|lng|long|longitude)( deg\w*)?",
    "material": "material",
    "deck_material": "deck material",
    "exposure": "exposure( class)?",
    "standard": "standard",
    "zone": "(time ?)?zone",
    "condition": "condition",
    "year_built": "(year )?built",
    **{name: name.replace("_", " ") for name in inventory.RATINGS},
}


def set_structure(
    structure: str,
    *,
    name: str | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    material: str | None = None,
    exposure: str | None = None,
    standard: str | None = None,
    zone: str | None = None,
    simulated: bool | None = None,
    home: HomeLike = None,
) -> Changed:
    """Confirm a structure or change its details. What is not given stays as it is."""
    home = Home.at(home)
    if not _possible(latitude, longitude):
        raise FissuraError("Latitude must be within ±90 and longitude within ±180 degrees.")
    row = {
        "structure": structure,
        "name": name,
        "latitude": latitude,
        "longitude": longitude,
        "material": material,
        "exposure": exposure,
        "standard": standard,
        "zone": zone,
        "simulated": simulated,
    }
    changed = correct(home, STRUCTURES, [_checked(row) | {"import_id": None}])
    refresh(home)
    return {"changed": len(changed)}


def import_structures(
    file: File | Upload, *, dry_run: bool = False, home: HomeLike = None
) -> ImportedList:
    """Add or change the structures of a CSV, an xlsx or a National Bridge Inventory file."""
    home, source = Home.at(home), list_source(file)
    if found := inventory.read_inventory(source):
        listed, records = found
        _keep_states_apart(home, listed, list(records.values()))
    else:
        listed = read_list(source, _HEADERS, ["structure"])
        records = {line: _placed(row) for line, row in listed.records().items()}
    rows = listed.checked(records, _checked)
    listed.notes.extend(f"{row['structure']}: {row['flag']}." for row in rows if row.get("flag"))
    return store_list(home, "structures", listed, source.digest(), {STRUCTURES: rows}, dry_run)


def zone_of(home: Home, structure: str) -> str | None:
    zones = Snapshot(home, STRUCTURES).read(["zone"], within=keys.among("structure", [structure]))[
        "zone"
    ]
    return next(iter(zones.to_pylist()), None)


def _possible(latitude: float | None, longitude: float | None) -> bool:
    return abs(latitude or 0) <= 90 and abs(longitude or 0) <= 180


def _placed(row: Row) -> Row:
    """A structure with an impossible place, such as 0, 0, is kept without it."""
    cells = row.get("latitude", ""), row.get("longitude", "")
    if not any(cells):
        return row
    latitude, longitude = map(_degrees, cells)
    if (
        None in (latitude, longitude)
        or not _possible(latitude, longitude)
        or latitude == longitude == 0
    ):
        flag = f"impossible coordinates: {cells[0] or 'none'}, {cells[1] or 'none'}"
        return row | {"latitude": None, "longitude": None, "flag": flag}
    return row | {"latitude": latitude, "longitude": longitude}


def _degrees(cell: str) -> float | None:
    """From -77.5, 77,5 W or 77°30'0"W."""
    with suppress(ValueError):
        return float(cell)
    if not re.fullmatch(r"[-+−NSEW]? ?(\d+([.,]\d+)?[ °º'′\"″]*){1,3}[NSEW]?", cell):
        return None
    parts = [float(part.replace(",", ".")) for part in re.findall(r"\d+(?:[.,]\d+)?", cell)]
    if max(parts[1:], default=0) >= 60:
        return None
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return float(-degrees if re.search("[-−SW]", cell) else degrees)


def _checked(row: Row) -> Row:
    row = checked_setting(given(row)) | {"structure": checked_id("structure", row.get("structure"))}
    if "zone" in row:
        parse_zone(row["zone"])
    for name in {"year_built", *inventory.RATINGS} & row.keys():
        row[name] = _whole(name, str(row[name]))
    return row | ({"flag": None} if "latitude" in row else {})


def _whole(name: str, cell: str) -> int | None:
    """A year or a rating. N is the rating of a part that the bridge does not have."""
    digits = re.sub(r"[.,]0$|[.,\s]", "", cell)
    if cell.upper() in ("N", "N/A", "NA", "-", "?"):
        return None
    if not re.fullmatch(r"\d{1,4}", digits):
        raise FissuraError(f"{cell!r} in {name} is not a whole number")
    return int(digits)


def _keep_states_apart(home: Home, listed: Listed, rows: list[Row]) -> None:
    """A bridge's number is unique only in its state."""
    stored = Snapshot(home, STRUCTURES).read(["structure", "state"]).to_pylist()
    states = {row["structure"]: row["state"] for row in stored if row["state"]}
    for row in rows:
        if states.setdefault(number := row["structure"], row["state"]) != row["state"]:
            row["structure"] = f"{row['state']}-{number}"
            listed.notes.append(
                f"{number} is taken in another state, so this one is {row['structure']}."
            )
