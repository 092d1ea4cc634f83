"""Dates and times as people and loggers write them, in UTC."""

import re
from contextlib import suppress
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.sheets.dates import Dates
from fissura.sheets.pieces import CELL

_OFFSET = r"\d:\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_NUMERIC = r"^(?P<date>\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d))\.?(?:,? +(?P<clock>.*))?$"
_DATE_THEN_CLOCK = r"^(?P<date>[^:]+?),? +(?P<clock>\d\d?:\d\d.*)$"
_ISO = r"\d{4}(?:[-/.]\d\d?[-/.]\d\d?|\d{4})(?:[T ].*)?"
_MONTH_NAME = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_TIME = "datetime64[us]"


def parse_zone(name: str) -> tzinfo:
    """A zone such as `Europe/Ljubljana`, or an offset such as `GMT+02:00`."""
    if offset := re.fullmatch(r"(?:GMT|UTC)? ?([+-])([01]?\d)(?::?([0-5]\d))?", name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise FissuraError(f"{name!r} is not a time zone like Europe/Paris or +02:00.") from error


def parse_times(
    cells: "pd.Series[str]", name: str, zone: tzinfo, date_order: str | None
) -> "pd.Series[pd.Timestamp]":
    """A whole column's times, as a `Clock` reads them."""
    clock = Clock(name, zone, date_order)
    times = clock.read(cells)
    clock.misread()  # It raises if the dates are in doubt.
    return times


class Clock:
    """Reads a column of times, a piece at a time. Those without an offset are in `zone`."""

    def __init__(self, name: str, zone: tzinfo, date_order: str | None) -> None:
        self._zone, self._dates, self._autumn = zone, Dates(name, date_order), _Autumn()

    def read(
        self, cells: "pd.Series[str]", series: pd.DataFrame | None = None
    ) -> "pd.Series[pd.Timestamp]":
        """NaT where a cell is not a time. `series` tells apart the rows of different sensors."""
        clock, absolute = _clock(cells, self._dates)
        self._autumn.note_ends(clock)
        if absolute.all() or self._zone is UTC:
            return clock.dt.tz_localize(UTC)
        local = clock.dt.tz_localize(self._zone, ambiguous="NaT", nonexistent="NaT")
        if (twice := local.isna() & clock.notna() & ~absolute).any():
            rows = (clock.to_frame()[[]] if series is None else series)[twice]
            summer = self._autumn.summer(rows.assign(clock=clock[twice]))
            local[twice] = clock[twice].dt.tz_localize(self._zone, summer, nonexistent="NaT")
        return local.dt.tz_convert(UTC).mask(absolute, clock.dt.tz_localize(UTC))

    def misread(self) -> bool:
        """At the end of the column: whether it must be read again, by what all of it showed."""
        if self._dates.misread():
            self._autumn = _Autumn()
            return True
        return self._autumn.misread()


class _Autumn:
    """An autumn hour comes twice. It is summer time until the clock goes back."""

    def __init__(self) -> None:
        self._ends: list[pd.Timestamp] = []
        self._rows: list[pd.DataFrame] = []
        self._taken: list[pd.Series[bool]] = []
        self._settled: pd.Series[bool] | None = None

    def note_ends(self, clock: "pd.Series[pd.Timestamp]") -> None:
        if len(known := clock.dropna()):
            self._ends = [*(self._ends[:1] or known[:1]), known.iloc[-1]]

    def summer(self, rows: pd.DataFrame) -> np.ndarray:
        if self._settled is not None:
            return self._settled[rows.index].to_numpy()
        self._rows.append(rows)
        self._taken.append(self._so_far()[rows.index])
        return self._taken[-1].to_numpy()

    def misread(self) -> bool:
        if self._settled is not None or not self._rows:
            return False
        self._settled = self._so_far()
        return not self._settled.equals(pd.concat(self._taken))

    def _so_far(self) -> "pd.Series[bool]":
        order = -1 if self._ends[0] > self._ends[1] else 1
        rows = pd.concat(self._rows).iloc[::order]
        nights = [rows["clock"].dt.normalize(), *(rows[c] for c in rows.columns if c != "clock")]
        back = rows["clock"].astype("int64").groupby(nights).diff() <= 0
        return (back.groupby(nights).cumsum() % 2 == 0).iloc[::order]


def _clock(
    cells: "pd.Series[str]", dates: Dates
) -> tuple["pd.Series[pd.Timestamp]", "pd.Series[bool]"]:
    """The times without a zone, and which of them are UTC."""
    text = pa.array(cells, CELL)
    for utc in (False, True):  # Most files are all ISO 8601, which this reads 20 times as fast.
        with suppress(pa.ArrowInvalid):
            kind = pa.timestamp("us", "UTC" if utc else None)
            text[:1].cast(kind)
            times = text.cast(kind).to_numpy(zero_copy_only=False)
            return pd.Series(times, cells.index), pd.Series(utc, cells.index)
    codes = pd.factorize(cells)[0]  # Many sensors may share each time.
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    clock, absolute = _spelt(cells.iloc[firsts], pd.Series(counts, cells.index[firsts]), dates)
    return clock.take(codes).set_axis(cells.index), absolute.take(codes).set_axis(cells.index)


def _spelt(
    cells: "pd.Series[str]", repeats: "pd.Series[int]", dates: Dates
) -> tuple["pd.Series[pd.Timestamp]", "pd.Series[bool]"]:
    clock = pd.Series(pd.NaT, cells.index, _TIME)
    if len(parts := _split(cells, _NUMERIC)):
        hours = _hours(parts["clock"])
        clock[parts.index] = dates.read(parts["date"], hours, repeats[parts.index]) + hours
    rest = cells.drop(parts.index)
    worded = rest.str.contains(_MONTH_NAME)
    # Words are slow to read, and a logger has far fewer dates and times of day than both together.
    if len(parts := _split(rest[worded], _DATE_THEN_CLOCK)):
        clock[parts.index] = _each_once(parts["date"]) + _hours(parts["clock"])
    named = rest[(worded | rest.str.fullmatch(_ISO)) & clock[rest.index].isna()]
    clock[named.index] = _named(named)
    # Days since 1900, as a spreadsheet keeps them, and seconds or milliseconds since 1970.
    days = rest[rest.str.fullmatch(r"[3-5]\d{4}(?:[.,]\d+)?")].str.replace(",", ".").astype(float)
    clock[days.index] = pd.to_datetime(((days - 25_569) * 86_400).round(), unit="s")
    counts = rest[rest.str.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?")].astype(float)
    clock[counts.index] = pd.to_datetime(
        counts.mask(counts < 1e11, counts * 1000).round(), unit="ms"
    )
    return clock, cells.str.contains(_OFFSET) | cells.index.isin(counts.index)


def _split(cells: "pd.Series[str]", pattern: str) -> pd.DataFrame:
    """The `date` and the `clock` of those that match."""
    found = pc.extract_regex(pa.chunked_array(pa.array(cells, CELL)), pattern)
    parts: pd.DataFrame = pa.table(found.flatten(), ["date", "clock"]).to_pandas()
    return parts.set_axis(cells.index).dropna()


def _hours(clocks: "pd.Series[str]") -> "pd.Series[pd.Timedelta]":
    return _each_once("2000-01-01 " + clocks) - pd.Timestamp(2000, 1, 1)


def _each_once(cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    codes, distinct = pd.factorize(cells)
    return _named(pd.Series(distinct)).take(codes).set_axis(cells.index)


def _named(cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    """Cells in which the year comes first or the month has a name."""
    times = pd.to_datetime(cells.str.strip(), format="ISO8601", utc=True, errors="coerce")
    times = times.dt.as_unit("us")
    # A year is required, or the parser would supply one.
    has_year = cells.str.contains(r"\d{4}|\d-\w{3}-\d\d")
    for form in ("%Y-%m-%d %I:%M:%S %p", "mixed"):  # The last reads any, but slowly.
        if len(rest := cells[times.isna() & has_year]):
            times = times.fillna(pd.to_datetime(rest, format=form, utc=True, errors="coerce"))
    return times.dt.tz_localize(None).dt.as_unit("us")
