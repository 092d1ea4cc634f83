"""A logger's file as tidy readings."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.readings import bounds, headers
from fissura.sheets.numbers import parse_numbers
from fissura.sheets.reading import read_sheet
from fissura.sheets.times import parse_times, parse_zone
from fissura.store.tables import READINGS
from fissura.store.writes import Reject

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx")


@dataclass(frozen=True)
class Columns:
    """How to read a logger file. What is left out is taken from the file's headers."""

    time: str | None = None
    values: tuple[str, ...] = ()
    temperature: str | None = None
    drivers: tuple[str, ...] = ()
    sensor: str | None = None
    zone: str | None = None
    date_order: str | None = None


class LoggerFile(NamedTuple):
    """`missing` counts cells without a value. `notes` say what was assumed."""

    readings: pa.Table
    missing: int
    rejected: list[Reject]
    notes: list[str]


def read_logger_file(data: bytes, name: str, structure: str, columns: Columns) -> LoggerFile:
    """A `structure` or `sensor` column in the file wins over the arguments."""
    sheet = read_sheet(
        data,
        name,
        lambda row: headers.is_header(row, columns.time),
        f"a column {columns.time!r}" if columns.time else "a time column. Name it with --time",
    )
    time_columns = headers.time_columns(list(sheet.columns), columns.time)
    sheet, units = _split_units(sheet, time_columns[0])
    gauges = headers.gauges(name, units, columns.values, columns.temperature)
    if columns.sensor and len(gauges) > 1:
        raise FissuraError(
            f"{name} has {len(gauges)} gauges. With --sensor, pick one with --value."
        )

    zone = columns.zone or headers.stated_zone(time_columns) or "UTC"
    stamps = sheet[time_columns[0]]
    for more in time_columns[1:]:
        stamps = stamps.str.removesuffix(" 00:00:00") + " " + sheet[more]
    ids = {key: _ids(sheet, key) for key in ("structure", "sensor")}
    series = ids["structure"] + "\n" + ids["sensor"]
    times = parse_times(stamps, name, parse_zone(zone), columns.date_order, series)
    reasons = {
        line: f"{cell!r} is not a time in {zone}" for line, cell in stamps[times.isna()].items()
    }
    impossible = (times < bounds.EARLIEST) | (times > bounds.latest())
    reasons |= dict.fromkeys(sheet.index[impossible], bounds.IMPOSSIBLE_TIME)
    usable = ~sheet.index.isin(list(reasons))
    drivers = _drivers(sheet, [headers.find(name, units, driver) for driver in columns.drivers])

    notes = [f"{name}: times without an offset are read as {zone}."]
    frames, missing = [], 0
    for gauge in gauges:
        opening, unreadable = parse_numbers(sheet[gauge.column])
        for line, cell in sheet[gauge.column][unreadable & usable].items():
            reasons[line] = f"{cell!r} in {gauge.column} is not a number"
        missing += int((opening.isna() & ~unreadable & usable).sum())
        opening_mm = (opening * gauge.mm_per_unit).round(9)
        too_large = opening_mm.abs() > bounds.LARGEST_OPENING_MM
        reasons |= dict.fromkeys(sheet.index[too_large], bounds.IMPOSSIBLE_OPENING)
        if gauge.unit_assumed:
            notes.append(f"{name}: {gauge.column} states no unit, and is read as mm.")
        frame = {
            "structure": ids["structure"].replace("", structure),
            "sensor": ids["sensor"].replace("", columns.sensor or gauge.sensor),
            "time": times,
            "opening_mm": opening_mm,
            "temperature_c": _celsius(sheet, gauge),
            "drivers": drivers,
            "simulated": False,
        }
        frames.append(pd.DataFrame(frame)[opening.notna() & ~too_large & usable])
    readings = pa.Table.from_pandas(pd.concat(frames), pa.schema(READINGS.columns), False)
    structures, sensors = (pc.unique(readings[key]).to_pylist() for key in ids)
    if len(readings):
        notes.append(f"{name}: structure {_some(structures)}; sensor {_some(sensors)}.")
    else:
        notes.append(f"{name} holds no readings.")
    rejected = [Reject(path=f"{name}, line {line}", reason=why) for line, why in reasons.items()]
    return LoggerFile(readings.replace_schema_metadata(), missing, rejected, notes)


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else "")


def _split_units(sheet: pd.DataFrame, time: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The data, and for each column its header with the rows of units that stand under it."""
    rows = 0
    while rows < min(len(sheet), 3) and not (
        re.search(r"\d", sheet[time].iloc[rows]) or sheet.iloc[rows].str.match(r"-?\d").any()
    ):
        rows += 1
    return sheet.iloc[rows:], {c: ", ".join([c, *sheet[c].iloc[:rows]]) for c in sheet.columns}


def _ids(sheet: pd.DataFrame, key: str) -> "pd.Series[str]":
    column = next((c for c in sheet.columns if re.fullmatch(f"(?i){key}([ _]?id)?", c)), None)
    return sheet[column] if column else pd.Series("", sheet.index, "str")


def _celsius(sheet: pd.DataFrame, gauge: headers.Gauge) -> "pd.Series[float] | None":
    if gauge.temperature is None:
        return None
    degrees, _ = parse_numbers(sheet[gauge.temperature])
    return ((degrees - 32) / 1.8).round(9) if gauge.fahrenheit else degrees


def _drivers(sheet: pd.DataFrame, columns: list[str]) -> list[str | None] | None:
    if not columns:
        return None
    values = pd.DataFrame({column: parse_numbers(sheet[column])[0] for column in columns})
    known = ({k: v for k, v in row.items() if pd.notna(v)} for row in values.to_dict("records"))
    return [json.dumps(row, sort_keys=True) if row else None for row in known]
