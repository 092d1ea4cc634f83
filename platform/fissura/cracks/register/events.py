"""Dated facts that change how a gauge's readings are read."""

import math
import re
from collections.abc import Callable
from functools import cache, partial

import pandas as pd

from fissura.cracks.register import check_width, checked_id, given
from fissura.cracks.register.cracks import SensorsOf, known_sensors, only_sensor
from fissura.cracks.register.structures import zone_of
from fissura.cracks.register.tables import CRACK_ID, SENSOR_ID, STRUCTURE_ID, Listed, read_list
from fissura.errors import FissuraError
from fissura.imports.lists import ImportedList, store_list
from fissura.media.archives import Upload
from fissura.readings import bounds
from fissura.sheets.files import File, Source, list_source
from fissura.sheets.times import parse_times, parse_zone
from fissura.store.home import Home, HomeLike
from fissura.store.tables import EVENTS, Row
from fissura.trends.events import KINDS

_HEADERS = {
    "structure": STRUCTURE_ID,
    "crack": CRACK_ID,
    "sensor": SENSOR_ID,
    "time": r"time(stamp)?|date( ?time)?|when",
    "clock": r"time|date",
    "kind": r"kind|event( type)?|type",
    "width_mm": r"(measured )?width",
    "factor": r"(gau?ge |calibration )?factor|mm per digit",
    "zero": r"zero( reading)?",
    "quadratic": "quadratic",
    "mm_per_c": "mm per c",
    "replacement": r"replacement|replaced by|new sensor",
    "whole_day": "whole day",  # As exported, when the time is that of the day's start.
    "note": r"notes?|comments?|remarks?",
}
_NUMBERS = ("width_mm", "factor", "zero", "quadratic", "mm_per_c")
_KIND_WORDS = dict(
    zip(KINDS, ("zero|reset", "calibrat", "replace|swap", "repair", "step|real"), strict=True)
)

ZoneOf = Callable[[str], str | None]


def add_event(
    kind: str,
    *,
    structure: str,
    time: str,
    sensor: str | None = None,
    crack: str | None = None,
    width_mm: float | None = None,
    factor: float | None = None,
    zero: float | None = None,
    quadratic: float | None = None,
    mm_per_c: float | None = None,
    replacement: str | None = None,
    note: str | None = None,
    zone: str | None = None,
    date_order: str | None = None,
    home: HomeLike = None,
) -> ImportedList:
    """Log one event. It counts as an import, so it can be withdrawn."""
    home = Home.at(home)
    row = {
        "kind": kind,
        "structure": structure,
        "time": time,
        "sensor": sensor,
        "crack": crack,
        "width_mm": width_mm,
        "factor": factor,
        "zero": zero,
        "quadratic": quadratic,
        "mm_per_c": mm_per_c,
        "replacement": replacement,
        "note": note,
    }
    listed = Listed(f"{kind} at {time}", pd.DataFrame(), {}, [], [])
    records = _timed(listed, {1: given(row)}, lambda name: zone or zone_of(home, name), date_order)
    rows = listed.checked(records, partial(_aimed, known_sensors(home), listed))
    for reject in listed.rejected:
        raise FissuraError(reject["reason"])
    return store_list(home, "events", listed, repr(rows).encode(), {EVENTS: rows}, dry_run=False)


def import_events(
    file: File | Upload,
    *,
    structure: str | None = None,
    zone: str | None = None,
    date_order: str | None = None,
    dry_run: bool = False,
    home: HomeLike = None,
) -> ImportedList:
    """As `add_event`, for each row of a CSV or xlsx file."""
    home, source = Home.at(home), list_source(file)
    zones = cache(lambda name: zone or zone_of(home, name))
    listed, records = read_events(source, structure, zones, date_order)
    rows = listed.checked(records, partial(_aimed, known_sensors(home), listed))
    return store_list(home, "events", listed, source.digest(), {EVENTS: rows}, dry_run)


def read_events(
    source: Source, structure: str | None, zones: ZoneOf, date_order: str | None
) -> tuple[Listed, dict[int, Row]]:
    listed = read_list(source, _HEADERS, [*([] if structure else ["structure"]), "time", "kind"])
    records = {n: given(row) for n, row in listed.records(_NUMBERS).items()}
    for row in records.values():
        row.setdefault("structure", structure)
        # A date and a time of day may stand in two columns, in either order.
        cells = [row.pop(name, "").removesuffix(" 00:00:00") for name in ("time", "clock")]
        row["time"] = " ".join(cells[::-1] if re.match(r"\d\d?:", cells[0]) else cells).strip()
    return listed, _timed(listed, records, zones, date_order)


def checked_event(row: Row) -> Row:
    word = row.get("kind", "")
    kind = next((k for k, words in _KIND_WORDS.items() if re.search(words, word.lower())), None)
    if kind is None:
        raise FissuraError(f"{word!r} is not a kind of event. Choose from: {', '.join(KINDS)}.")
    check_width(row.get("width_mm"))
    if not all(math.isfinite(row.get(name, 0)) for name in _NUMBERS):
        raise FissuraError("An event's numbers must be finite.")
    if kind == "calibration" and not row.get("factor"):
        raise FissuraError("A calibration needs its factor, in mm for each digit or mm as read.")
    allowed = {
        "calibration": _NUMBERS[1:],
        "replaced": ("width_mm", "replacement"),
        "step": (),
    }.get(kind, ("width_mm",))
    for name in {*_NUMBERS, "replacement"}.intersection(row).difference(allowed):
        raise FissuraError(f"A {kind} event takes no {name}.")
    if "replacement" in row and row["replacement"] == row.get("sensor"):
        del row["replacement"]
    return row | {"kind": kind}


def _timed(
    listed: Listed, records: dict[int, Row], zones: ZoneOf, date_order: str | None
) -> dict[int, Row]:
    """The records with their times read, each in the zone of its structure."""
    cells = pd.Series({line: row["time"] for line, row in records.items()}, dtype="str")
    zone = {line: zones(row["structure"] or "") or "UTC" for line, row in records.items()}
    times = {
        name: parse_times(cells, listed.name, parse_zone(name), date_order)
        for name in sorted(set(zone.values()))
    }
    listed.notes.extend(f"{listed.name}: times without an offset are read as {z}." for z in times)
    timed = {}
    for line, row in records.items():
        time = times[zone[line]][line]
        clocked = re.search(r":|^\d{5}[.,]\d|^\d{10}", row["time"])
        whole_day = not clocked or row.get("whole_day", "").lower() == "true"
        if pd.isna(time):
            listed.reject(line, f"{row['time']!r} is not a time like 2026-05-01 14:30")
        elif not bounds.EARLIEST <= time <= bounds.latest():
            listed.reject(line, bounds.IMPOSSIBLE_TIME)
        else:
            timed[line] = row | {"time": time.to_pydatetime(), "whole_day": whole_day}
    return timed


def _aimed(sensors_of: SensorsOf, listed: Listed, row: Row) -> Row:
    """With the sensor or the crack that it is about. Only a repair is about a whole crack."""
    row = checked_event(row)
    structure = checked_id("structure", row["structure"])
    sensor, crack = (row.get(name, "").strip() for name in ("sensor", "crack"))
    if not sensor and not (crack and row["kind"] == "repair"):
        sensor = only_sensor(sensors_of, structure, crack or None)
    known = sensors_of(structure)
    if not any(sensor in sensors if sensor else crack == name for name, sensors in known.items()):
        listed.notes.append(
            f"{structure} has no gauge for {sensor or crack} yet. The event is kept."
        )
    ids = {"structure": structure, "sensor": sensor, "crack": "" if sensor else crack}
    # Stated again, an event replaces the earlier one whole.
    return dict.fromkeys(EVENTS.columns) | row | ids
