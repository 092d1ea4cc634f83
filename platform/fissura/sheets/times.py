"""Dates and times as people and loggers write them, in UTC."""

import re
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError

DATE_ORDERS = ("dmy", "mdy", "ymd")

_OFFSET = r"\d:\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_NUMERIC = r"^(?P<date>\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d))\.?(?:,? +(?P<clock>.*))?$"
_ISO = r"\d{4}(?:[-/.]\d\d?[-/.]\d\d?|\d{4})(?:[T ].*)?"
_MONTH_NAME = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_TIME = "datetime64[us]"


def parse_zone(name: str) -> tzinfo:
    """A zone such as `Europe/Ljubljana`, or an offset such as `GMT+02:00`."""
    if offset := re.fullmatch(r"(?:GMT|UTC)? ?([+-])([01]?\d)(?::?([0-5]\d))?", name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise FissuraError(f"{name!r} is not a time zone like Europe/Paris or +02:00.") from error


def parse_times(
    cells: "pd.Series[str]",
    name: str,
    zone: tzinfo,
    date_order: str | None,
    series: pd.DataFrame | None = None,
) -> "pd.Series[pd.Timestamp]":
    """NaT where a cell is not a time. Cells without an offset are clock times in `zone`.

    `series` tells apart the rows of different sensors, which share times.
    """
    clock, absolute = _clock(cells, name, date_order)
    if np.all(absolute):
        return clock.dt.tz_localize("UTC")
    local = clock.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if (twice := local.isna() & clock.notna() & ~absolute).any():
        summer = _summer(clock, twice, series)
        local[twice] = clock[twice].dt.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    return local.dt.tz_convert("UTC").mask(absolute, clock.dt.tz_localize("UTC"))


def _summer(
    clock: "pd.Series[pd.Timestamp]", twice: "pd.Series[bool]", series: pd.DataFrame | None
) -> np.ndarray:
    """An autumn hour comes twice. It is summer time until the clock goes back."""
    known = clock.dropna()
    order = -1 if known.iloc[0] > known.iloc[-1] else 1
    hours = clock[twice].iloc[::order]
    nights = [hours.dt.date, *([] if series is None else (series[c][twice] for c in series))]
    back = hours.astype("int64").groupby(nights).diff() <= 0
    return np.asarray(back.groupby(nights).cumsum() % 2 == 0)[::order]


def _clock(
    cells: "pd.Series[str]", name: str, date_order: str | None
) -> tuple["pd.Series[pd.Timestamp]", "pd.Series[bool]"]:
    """The times without a zone, and which of them are UTC."""
    text = pa.array(cells, pa.large_string())
    for utc in (False, True):  # Most files are all ISO 8601, which this reads 20 times as fast.
        with suppress(pa.ArrowInvalid):
            kind = pa.timestamp("us", "UTC" if utc else None)
            text[:1].cast(kind)
            times = text.cast(kind).to_numpy(zero_copy_only=False)
            return pd.Series(times, cells.index), pd.Series(utc, cells.index)

    parts = pa.table(
        pc.extract_regex(pa.chunked_array(text), _NUMERIC).flatten(), ["date", "clock"]
    ).to_pandas()
    parts = parts.set_axis(cells.index).dropna()
    clock = pd.Series(pd.NaT, cells.index, _TIME)
    if len(parts):
        codes, clocks = pd.factorize(parts["clock"])
        hours = _named("2000-01-01 " + pd.Series(clocks)) - pd.Timestamp(2000, 1, 1)
        hours = hours.take(codes).set_axis(parts.index)
        clock[parts.index] = _dates(parts["date"], hours, name, date_order) + hours
    rest = cells.drop(parts.index)
    named = rest[rest.str.fullmatch(_ISO) | rest.str.contains(_MONTH_NAME)]
    clock[named.index] = _named(named)
    # Days since 1900, as a spreadsheet keeps them, and seconds or milliseconds since 1970.
    days = rest[rest.str.fullmatch(r"[3-5]\d{4}(?:[.,]\d+)?")].str.replace(",", ".").astype(float)
    clock[days.index] = pd.to_datetime(((days - 25_569) * 86_400).round(), unit="s")
    counts = rest[rest.str.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?")].astype(float)
    clock[counts.index] = pd.to_datetime(
        counts.mask(counts < 1e11, counts * 1000).round(), unit="ms"
    )
    return clock, cells.str.contains(_OFFSET) | cells.index.isin(counts.index)


def _named(cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    """Cells in which the year comes first or the month has a name."""
    times = pd.to_datetime(cells.str.strip(), format="ISO8601", utc=True, errors="coerce")
    times = times.dt.as_unit("us")
    # A year is required, or the parser would supply one.
    rest = cells[times.isna() & cells.str.contains(r"\d{4}|\d-\w{3}-\d\d")]
    if len(rest):
        times = times.fillna(pd.to_datetime(rest, format="mixed", utc=True, errors="coerce"))
    return times.dt.tz_localize(None).dt.as_unit("us")


def _dates(
    cells: "pd.Series[str]", hours: "pd.Series[pd.Timedelta]", name: str, date_order: str | None
) -> "pd.Series[pd.Timestamp]":
    """Dates like 04.08.21, in the one order that the file allows."""
    codes, distinct = pd.factorize(cells)
    parts = pd.Series(distinct).str.split(r"[-/.] ?", expand=True, regex=True)
    readings: dict[str, pd.Series[pd.Timestamp]] = {}
    for order in [date_order] if date_order else DATE_ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        text = year + "-" + month + "-" + day
        long, short = (pd.to_datetime(text, format=f"%{y}-%m-%d", errors="coerce") for y in "Yy")
        dates = long.where(year.str.len() == 4, short)
        dates = dates.where(dates < pd.Timestamp.now() + pd.Timedelta(days=2))
        readings[order] = dates.take(codes).set_axis(cells.index)
    most = max(dates.count() for dates in readings.values())
    orders = [order for order, dates in readings.items() if dates.count() == most]
    orders = [order for order in orders if _runs_on(readings[order], hours)] or orders
    best = readings[orders[0]]
    for other in orders[1:]:
        for line in best.index[best.notna() & (best != readings[other])]:
            raise FissuraError(
                f"{name}, line {line}: this date could be {best[line]:%d %B %Y} or "
                f"{readings[other][line]:%d %B %Y}. "
                f"Say which with --date-order {orders[0]} or {other}."
            )
    return best


def _runs_on(dates: "pd.Series[pd.Timestamp]", hours: "pd.Series[pd.Timedelta]") -> bool:
    """Whether a logger that reads all day goes through most midnights without a break."""
    steps, new_day = (dates + hours).diff().abs(), dates.diff().abs() > pd.Timedelta(0)
    usual = steps[~new_day & (steps > pd.Timedelta(0))].median()
    return bool(usual <= pd.Timedelta(hours=12) and (steps[new_day] <= 2 * usual).mean() > 0.5)
