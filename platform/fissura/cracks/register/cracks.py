"""What the owner says of cracks and their sensors."""

import math
from collections.abc import Callable
from functools import cache, partial

from fissura.cracks import limits
from fissura.cracks.gauges import sensors_by_crack, sensors_with_readings
from fissura.cracks.refreshing import refresh
from fissura.cracks.register import Changed, check_width, checked_id, checked_setting, given
from fissura.cracks.register.tables import CRACK_ID, SENSOR_ID, STRUCTURE_ID, read_list
from fissura.errors import FissuraError
from fissura.imports.lists import ImportedList, store_list
from fissura.media.archives import Upload
from fissura.sheets.files import File, list_source
from fissura.store.home import Home, HomeLike
from fissura.store.tables import CRACKS, SENSORS, STRUCTURES, Row, Table
from fissura.store.writes import correct

_HEADERS = {
    "structure": STRUCTURE_ID,
    "crack": CRACK_ID,
    "sensor": SENSOR_ID,
    "width_mm": r"((installed|initial|crack) )?width( at installation)?",
    "limit_mm": r"(critical )?limit|critical",
    "warning_mm": r"warning( limit| width)?",
    **{name: name for name in ("material", "element", "exposure", "standard")},
}
_MOST_NAMED = 10

# For a structure, its sensors by crack.
SensorsOf = Callable[[str], dict[str, list[str]]]


def set_crack(
    structure: str,
    crack: str,
    *,
    sensor: str | None = None,
    width_mm: float | None = None,
    limit_mm: float | None = None,
    warning_mm: float | None = None,
    material: str | None = None,
    element: str | None = None,
    exposure: str | None = None,
    standard: str | None = None,
    home: HomeLike = None,
) -> Changed:
    """Confirm a crack, and set its sensor, its width at that sensor's first reading or its limits.

    Without `sensor`, a width is for the one sensor that the crack has. A `standard` without a
    `limit_mm` replaces the owner's own limits.
    """
    home = Home.at(home)
    row = {
        "structure": structure,
        "crack": crack,
        "sensor": sensor,
        "width_mm": width_mm,
        "limit_mm": limit_mm,
        "warning_mm": warning_mm,
        "material": material,
        "element": element,
        "exposure": exposure,
        "standard": standard,
    }
    row = _checked(known_sensors(home), row)
    changed = sum(
        len(correct(home, table, [one | {"import_id": None} for one in rows]))
        for table, rows in _by_table([row]).items()
    )
    refresh(home)
    notes = _mistyped(home, [row])
    return {"changed": changed, "notes": notes} if notes else {"changed": changed}


def import_cracks(
    file: File | Upload,
    *,
    structure: str | None = None,
    dry_run: bool = False,
    home: HomeLike = None,
) -> ImportedList:
    """As `set_crack`, for each row of a CSV or xlsx file. A crack has a row for each sensor."""
    home, source = Home.at(home), list_source(file)
    listed = read_list(source, _HEADERS, ["crack"] if structure else ["structure", "crack"])
    records = listed.records(name for name in _HEADERS if name.endswith("_mm"))
    sensors_of = known_sensors(home)
    rows = listed.checked(records, lambda row: _checked(sensors_of, {"structure": structure} | row))
    listed.notes.extend(_mistyped(home, rows))
    return store_list(home, "cracks", listed, source.digest(), _by_table(rows), dry_run)


def checked_limits(row: Row) -> Row:
    """What is given of a crack's width and of all that decides its limits."""
    row = checked_setting(given(row))
    check_width(row.get("width_mm"))
    if not all(0 < row.get(name, 1) < math.inf for name in ("limit_mm", "warning_mm")):
        raise FissuraError("A limit must be more than 0 mm.")
    if row.get("warning_mm", 0) >= row.get("limit_mm", math.inf):
        raise FissuraError("The warning width must be less than the limit.")
    if "material" in row and not limits.material_of(row["material"]):
        choices = ", ".join(limits.MATERIALS)
        raise FissuraError(f"{row['material']!r} is not a material. Choose from: {choices}.")
    return row


def _checked(sensors_of: SensorsOf, row: Row) -> Row:
    row = checked_limits(row) | {n: checked_id(n, row.get(n)) for n in ("structure", "crack")}
    if "sensor" in row:
        row["sensor"] = checked_id("sensor", row["sensor"])
    elif "width_mm" in row:
        row["sensor"] = only_sensor(sensors_of, row["structure"], row["crack"])
    return ({"limit_mm": None, "warning_mm": None} if "standard" in row else {}) | row


def _mistyped(home: Home, rows: list[Row]) -> list[str]:
    """Of sensors that have no readings, on a structure where others have."""
    named = [row for row in rows if "sensor" in row]
    read = sensors_with_readings(home, [row["structure"] for row in named])
    return [
        f"{row['structure']} has no readings from {row['sensor']} yet, only from: "
        f"{', '.join(others[:_MOST_NAMED])}{' and more' if others[_MOST_NAMED:] else ''}."
        for row in named
        if (others := read[row["structure"]]) and row["sensor"] not in others
    ]


def _by_table(rows: list[Row]) -> dict[Table, list[Row]]:
    def theirs(table: Table) -> list[Row]:
        named = [row | given({"installed_width_mm": row.get("width_mm")}) for row in rows]
        own = [row for row in named if table.key[-1] in row]
        return [{name: row[name] for name in table.columns if name in row} for row in own]

    confirmed = [{"structure": row["structure"]} for row in rows]
    return {CRACKS: theirs(CRACKS), SENSORS: theirs(SENSORS), STRUCTURES: confirmed}


def known_sensors(home: Home) -> SensorsOf:
    """Each structure's are read once, however many rows name it."""
    return cache(partial(sensors_by_crack, home))


def only_sensor(sensors_of: SensorsOf, structure: str, crack: str | None) -> str:
    """The one sensor of a crack or, without a crack, of the structure."""
    cracks = sensors_of(structure)
    every = [sensor for sensors in cracks.values() for sensor in sensors]
    sensors = every if crack is None else cracks.get(crack, [])
    if len(sensors) != 1:
        known = ", ".join(every) or "none yet"
        raise FissuraError(f"Say with --sensor which gauge is meant. {structure} has: {known}.")
    return sensors[0]
