"""A logger's file as tidy readings."""

import json
from typing import NamedTuple, TypedDict

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.readings import bounds, headers, units
from fissura.readings.columns import Columns
from fissura.readings.layouts import Layout, lay_out, open_logger_file
from fissura.sheets.numbers import Numbers, parse_numbers
from fissura.sheets.reading import Sheet
from fissura.sheets.times import parse_times, parse_zone
from fissura.store.tables import READINGS, TEXT, TIME
from fissura.store.writes import Reject

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx")

_MOST_NAMED = 10
_MOST_QUOTED = 60  # A stray quote makes one cell of the rest of the file.


class Understood(TypedDict):
    """One gauge of a file."""

    path: str
    column: str
    structure: str
    sensor: str
    unit: str
    temperature: str | None
    zone: str
    readings: int
    first: str | None
    last: str | None


class LoggerFile(NamedTuple):
    """`missing` counts cells without a value. `notes` say what was assumed."""

    readings: pa.Table
    gauges: list[Understood]
    missing: int
    rejected: list[Reject]
    notes: list[str]


def read_logger_file(data: bytes, name: str, structure: str, columns: Columns) -> LoggerFile:
    return tidy(open_logger_file(data, name, columns), name, structure, columns)


def tidy(
    sheet: Sheet, name: str, structure: str, columns: Columns, usual_zone: str | None = None
) -> LoggerFile:
    """A `structure` or `sensor` column in the file wins over the arguments.

    `usual_zone` is for a file that states none, when `columns` does not either.
    """
    layout = lay_out(sheet, name, columns)
    gauges = _gauges(layout, name, columns)
    stated_zone = headers.stated_zone(layout.time_columns, sheet.above)
    zone = columns.zone or stated_zone or usual_zone or "UTC"
    times = parse_times(layout.stamps, name, parse_zone(zone), columns.date_order, layout.ids)
    unread = layout.stamps[times.isna()].items()
    reasons = sheet.broken | {
        line: f"{cell[:_MOST_QUOTED]!r} is not a time in {zone}" for line, cell in unread
    }
    impossible = (times < bounds.EARLIEST) | (times > bounds.latest())
    reasons |= dict.fromkeys(times.index[impossible], bounds.IMPOSSIBLE_TIME)
    usable = times.notna() & ~impossible

    notes = [f"{name}: times without an offset are read as {zone}."]
    pieces, understood, missing = [READINGS.rows([])], [], 0
    for gauge in gauges:
        cells = layout.cells[gauge.column]
        unit = gauge.unit or "mm"
        values, unreadable = _measured(cells, unit)
        causes, unread_causes = _causes(layout, name, gauge, columns)
        for column, flags in (unread_causes | {gauge.column: unreadable}).items():
            for line, cell in layout.cells[column][flags & usable].items():
                reasons[line] = f"{cell[:_MOST_QUOTED]!r} in {column} is not a number"
        missing += int((values.isna() & cells.notna() & ~unreadable & usable).sum())
        if unit in units.MM_PER:
            too_large = values.abs() > bounds.LARGEST_OPENING_MM
            reasons |= dict.fromkeys(times.index[too_large], bounds.IMPOSSIBLE_OPENING)
            values = values.mask(too_large)
        several = len({other.sensor for other in gauges}) > 1
        rows = _table(
            {
                "structure": _ids(layout, "structure", structure),
                "sensor": _ids(layout, "sensor", columns.sensor or gauge.sensor, several),
                "time": pa.array(times, TIME),
                "opening_mm" if unit in units.MM_PER else "digits": values,
                **causes,
            },
            len(times),
        ).filter(pa.array(values.notna() & usable))
        pieces.append(rows)
        notes += [f"{name}: {gauge.column} has no values."] * bool(several and not len(rows))
        understood += _understood(rows, name, gauge, zone)
        notes += [f"{name}: {note}" for note in _assumed(layout, gauge, columns)]

    readings = pa.concat_tables(pieces)
    if sheet.other_sheets:
        notes.append(f"{name}: not read, without --sheet: {', '.join(sheet.other_sheets)}.")
    if not len(readings):
        notes.append(f"{name} holds no readings.")
    rejected = [Reject(path=f"{name}, line {line}", reason=why) for line, why in reasons.items()]
    return LoggerFile(readings, understood, missing, rejected, notes)


def _gauges(layout: Layout, name: str, columns: Columns) -> list[headers.Gauge]:
    gauges = headers.gauges(name, layout.stated, columns)
    if not gauges and any(layout.cells[c].str.contains(r"\d").any() for c in layout.cells):
        raise FissuraError(
            f"{name}: no column states an opening with its unit. "
            f"Name one with --value. It has: {'; '.join(layout.stated)}."
        )
    if columns.sensor and len(gauges) > 1:
        raise FissuraError(
            f"{name} has {len(gauges)} gauges. With --sensor, pick one with --value."
        )
    # One gauge that is written out in two units is read once, unless rows have one or the other.
    whole = {g.sensor: g for g in reversed(gauges) if layout.cells[g.column].notna().all()}
    return [gauge for gauge in gauges if whole.get(gauge.sensor, gauge) is gauge]


def _measured(cells: "pd.Series[str]", unit: str) -> Numbers:
    """In mm or in digits."""
    if unit in units.MM_PER:
        return units.read_mm(cells, unit)
    values, unreadable = parse_numbers(cells)
    return values if unit == units.DIGITS else values**2 / 1000, unreadable


def _ids(layout: Layout, key: str, default: str, several: bool = False) -> "pd.Series[str] | str":
    """With `several` gauges in a row, an id alone would not tell them apart."""
    if key not in layout.ids:
        return default
    ids = layout.ids[key]
    if several:
        return (ids + f" {default}").str.strip()
    if key == "sensor":  # People write an id once, and leave the cells under it blank.
        ids = ids.mask(ids == "").ffill().fillna(default)
    return ids.mask(ids == "", default)


def _causes(
    layout: Layout, name: str, gauge: headers.Gauge, columns: Columns
) -> tuple[dict[str, object], dict[str, "pd.Series[bool]"]]:
    """The temperature and the drivers, and by column the cells that are not numbers."""
    causes: dict[str, object] = {}
    unreadable, members = {}, []
    if column := gauge.temperature:
        unit = units.temperature_unit(layout.stated[column]) or "°C"
        causes["temperature_c"], unreadable[column] = units.read_celsius(layout.cells[column], unit)
    drivers = {headers.find(name, list(layout.stated), driver) for driver in columns.drivers}
    for driver in sorted(drivers - {str(gauge.temperature)}):
        values, unreadable[driver] = parse_numbers(layout.cells[driver])
        numbers = pa.array(values).cast(TEXT).fill_null("null")
        members.append(pc.binary_join_element_wise(json.dumps(driver), numbers, ": "))
    if members:
        listed = pc.binary_join_element_wise(*members, ", ")
        causes["drivers"] = pc.binary_join_element_wise("{", listed, "}", "")
    return causes, unreadable


def _table(columns: dict[str, object], length: int) -> pa.Table:
    """What `columns` lacks is null, and one value stands for a whole column."""
    arrays = []
    for name, kind in READINGS.columns.items():
        values = ({"simulated": False} | columns).get(name)
        whole = isinstance(values, pd.Series | pa.Array | pa.ChunkedArray)
        arrays.append(
            pa.array(values).cast(kind) if whole else pa.repeat(pa.scalar(values, kind), length)
        )
    return pa.table(arrays, list(READINGS.columns))


def _understood(rows: pa.Table, name: str, gauge: headers.Gauge, zone: str) -> list[Understood]:
    spans = rows.group_by(["structure", "sensor"], use_threads=False).aggregate(
        [("time", "count"), ("time", "min"), ("time", "max")]
    )
    return [
        Understood(
            path=name,
            column=gauge.column,
            structure=span["structure"],
            sensor=span["sensor"],
            unit=gauge.unit or "mm",
            temperature=gauge.temperature,
            zone=zone,
            readings=span["time_count"],
            first=span["time_min"].isoformat(),
            last=span["time_max"].isoformat(),
        )
        for span in spans.to_pylist()
    ]


def _assumed(layout: Layout, gauge: headers.Gauge, columns: Columns) -> list[str]:
    notes = []
    if gauge.unit is None:
        notes.append(f"{gauge.column} states no unit, and is read as mm.")
    if gauge.temperature and units.temperature_unit(layout.stated[gauge.temperature]) == "ohms":
        notes.append(f"{gauge.temperature} is read as a 3 kΩ thermistor's resistance.")
    thermometers = any(map(units.temperature_unit, layout.stated.values()))
    if thermometers and not (gauge.temperature or columns.temperature):
        notes.append(
            f"no temperature is clearly that of {gauge.column}. Name one with --temperature."
        )
    return notes


def summary(name: str, gauges: list[Understood]) -> list[str]:
    """A note of where the file's readings go."""

    def some(names: list[str]) -> str:
        names = list(dict.fromkeys(names))
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        return ", ".join(names[:_MOST_NAMED]) + more

    structures, sensors = (
        some([g["structure"] for g in gauges]),
        some([g["sensor"] for g in gauges]),
    )
    return [f"{name}: structure {structures}; sensor {sensors}."] * bool(gauges)
