"""A logger's file of any size as tidy readings."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from fissura.ahead import ahead
from fissura.errors import FissuraError
from fissura.media.archives import Upload
from fissura.readings import headers, units
from fissura.readings.columns import Columns
from fissura.readings.layouts import lay_out, open_logger_file, timed
from fissura.readings.piles import SERIES, Pile
from fissura.readings.rejecting import RejectedLines
from fissura.readings.series import SensorKey, portions
from fissura.readings.tidying import Spans, Tidier
from fissura.readings.widening import widened
from fissura.sheets.files import source_of
from fissura.sheets.habits import Habits
from fissura.sheets.pieces import Sheet
from fissura.sheets.times import Clock, parse_zone
from fissura.store.tables import TEXT
from fissura.store.writes import Reject
from fissura.trends.series import Series, joined

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx")

_MOST_NAMED = 10
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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


@dataclass(frozen=True)
class Slices:
    """The readings. Those of one sensor and time are in one slice.

    For speed, ids are dictionary-encoded and empty columns are left out. See `completed`.
    """

    pile: Pile
    structures: pa.Array
    sensors: pa.Array

    def __len__(self) -> int:
        return len(self.pile)

    def __getitem__(self, number: int) -> pa.Table:
        rows = self.pile[number]
        low, high = (end.as_py() for end in pc.min_max(rows[SERIES]).values())
        series = rows[SERIES].to_numpy() - low
        for name, names in (("structure", self.structures), ("sensor", self.sensors)):
            coded = names[low : high + 1].dictionary_encode()
            rows = rows.append_column(name, coded.take(series))
        return rows.drop_columns(SERIES).append_column("simulated", pa.repeat(False, len(rows)))

    def __iter__(self) -> Iterator[pa.Table]:
        return (self[number] for number in range(len(self)))


class LoggerFile(NamedTuple):
    """`missing` counts cells without a value. `notes` say what was assumed."""

    slices: Slices
    gauges: list[Understood]
    missing: int
    rejected: list[Reject]
    notes: list[str]

    def series(self) -> dict[SensorKey, Series]:
        """Each sensor's, whole. Of readings with the same time, the first counts."""
        ids = self.slices.structures, self.slices.sensors
        return {
            (ids[0][number].as_py(), ids[1][number].as_py()): joined([one.series for one in own])
            for number, own in itertools.groupby(portions(self.slices.pile), lambda one: one.number)
        }


def read_logger_file(data: bytes, name: str, structure: str, columns: Columns) -> LoggerFile:
    return tidy(open_logger_file(source_of(Upload(name, data)), columns), structure, columns)


def tidy(
    sheet: Sheet,
    structure: str,
    columns: Columns,
    usual_zone: str | None = None,
    known_sensors: Sequence[str] = (),
) -> LoggerFile:
    """`usual_zone` is for a file that states none, when `columns` does not either.

    A column that names one of `known_sensors` in other letter case is that sensor's.
    """
    time_columns = headers.time_columns(sheet.name, sheet.header, columns.time)
    zone = columns.zone or headers.stated_zone(time_columns, sheet.top[:-1]) or usual_zone or "UTC"
    clock = Clock(sheet.name, parse_zone(zone), columns.date_order)
    habits = Habits(sheet.name)
    while True:
        logged = _read(sheet, structure, columns, zone, known_sensors, clock, habits)
        if not any([clock.misread(), habits.misread()]):
            return logged


def _read(
    sheet: Sheet,
    structure: str,
    columns: Columns,
    zone: str,
    known_sensors: Sequence[str],
    clock: Clock,
    habits: Habits,
) -> LoggerFile:
    name, rejected = sheet.name, RejectedLines(sheet.name)
    layout, pieces = lay_out(sheet, columns)
    stated, timed_rows = layout.stated, timed(ahead(pieces), layout, clock, zone, rejected)
    if layout.long:
        stated, timed_rows = widened(timed_rows, layout)
    gauges = headers.spelt_as(headers.gauges(name, stated, columns), known_sensors)
    if columns.sensor and len({gauge.sensor for gauge in gauges}) > 1:
        raise FissuraError(
            f"{name} has {len(gauges)} gauges. With --sensor, pick one with --value."
        )
    tidier, pile = Tidier(name, stated, gauges, structure, columns, habits, rejected), Pile()
    for rows in () if gauges else timed_rows:
        if any(rows.cells[c].str.contains(r"\d").any() for c in rows.cells):
            raise FissuraError(
                f"{name}: no column states an opening with its unit. "
                f"Name one with --value. It has: {'; '.join(stated)}."
            )
    for readings in ahead(map(tidier.tidy, timed_rows)):
        pile.add(readings)

    notes, understood = [f"{name}: times without an offset are read as {zone}."], []
    for gauge in (gauge for gauge in gauges if gauge in tidier.spans):
        spans = tidier.spans[gauge]
        understood += _understood(spans, name, gauge, zone)
        notes += [f"{name}: {gauge.column} has no values."] * bool(gauges[1:] and not spans)
        notes += [f"{name}: {note}" for note in _assumed(stated, gauge, columns)]
    if sheet.other_sheets:
        notes.append(f"{name}: not read, without --sheet: {', '.join(sheet.other_sheets)}.")
    if not understood:
        notes.append(f"{name} holds no readings.")
    ids = (pa.array([key[place] for key in tidier.sensors], TEXT) for place in (0, 1))
    return LoggerFile(Slices(pile, *ids), understood, tidier.missing, rejected.listed(), notes)


def _understood(spans: Spans, name: str, gauge: headers.Gauge, zone: str) -> list[Understood]:
    return [
        Understood(
            path=name,
            column=gauge.column,
            structure=structure,
            sensor=sensor,
            unit=gauge.unit or "mm",
            temperature=gauge.temperature,
            zone=zone,
            readings=count,
            first=(_EPOCH + timedelta(microseconds=first_us)).isoformat(),
            last=(_EPOCH + timedelta(microseconds=last_us)).isoformat(),
        )
        for (structure, sensor), (count, first_us, last_us) in sorted(spans.items())
    ]


def _assumed(stated: headers.Stated, gauge: headers.Gauge, columns: Columns) -> list[str]:
    notes = []
    if gauge.unit is None:
        notes.append(f"{gauge.column} states no unit, and is read as mm.")
    if gauge.temperature and units.temperature_unit(stated[gauge.temperature]) == "ohms":
        notes.append(f"{gauge.temperature} is read as a 3 kΩ thermistor's resistance.")
    thermometers = any(map(units.temperature_unit, stated.values()))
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
