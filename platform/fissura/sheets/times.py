"""Dates and times as people and loggers write them, in UTC."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import pandas as pd

from fissura.errors import FissuraError

DATE_ORDERS = ("dmy", "mdy", "ymd")

_OFFSET = r"\d:\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_ISO = r"\d{4}(?:[-/.]\d\d?[-/.]\d\d?|\d{4})(?:[T ].*)?"
_NUMERIC = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d|\d{4})(?:,? +(.*))?$"
_MONTH_NAME = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"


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
    series: "pd.Series[str] | None" = None,
) -> "pd.Series[pd.Timestamp]":
    """NaT where a cell is not a time. Cells without an offset are clock times in `zone`.

    `series` tells apart the rows of different sensors, which share times.
    """
    iso = cells.where(cells.str.fullmatch(_ISO) | cells.str.contains(_MONTH_NAME))
    parts = cells[iso.isna()].str.extract(_NUMERIC).dropna(subset=[0]).fillna("")
    if len(parts):
        iso = iso.fillna(_iso_dates(parts, name, date_order) + " " + parts[3])
    times = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # A year is required, or the parser would supply one.
    rest = iso[times.isna() & iso.str.contains(r"\d{4}|\d-\w{3}-\d\d")]
    if len(rest):
        times = times.fillna(pd.to_datetime(rest, format="mixed", utc=True, errors="coerce"))
    clock = times.dt.tz_localize(None)
    # An autumn hour comes twice. The earlier one, in the order of the file, is summer time.
    known = clock.dropna()
    newest_first = len(known) > 1 and known.iloc[0] > known.iloc[-1]
    summer = ~pd.DataFrame({"clock": clock, "series": series}).duplicated(
        keep="last" if newest_first else "first"
    )
    local = clock.dt.tz_localize(zone, ambiguous=summer.to_numpy(), nonexistent="NaT")
    return times.where(cells.str.contains(_OFFSET), local.dt.tz_convert("UTC"))


def _iso_dates(parts: pd.DataFrame, name: str, date_order: str | None) -> "pd.Series[str]":
    """Dates like 04.08.21, in the one order that makes dates of the most cells."""
    readings: dict[str, pd.Series[pd.Timestamp]] = {}
    for order in [date_order] if date_order else DATE_ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        text = year + "-" + month + "-" + day
        long, short = (pd.to_datetime(text, format=f"%{y}-%m-%d", errors="coerce") for y in "Yy")
        dates = long.where(year.str.len() == 4, short)
        readings[order] = dates.where(dates < pd.Timestamp.now() + pd.Timedelta(days=2))
    best, *others = sorted(readings, key=lambda order: -readings[order].count())
    for other in others:
        differs = readings[best].notna() & (readings[best] != readings[other])
        if readings[other].count() == readings[best].count() and differs.any():
            line = differs.index[differs][0]
            raise FissuraError(
                f"{name}, line {line}: this date could be {readings[best][line]:%d %B %Y} or "
                f"{readings[other][line]:%d %B %Y}. Say which with --date-order {best} or {other}."
            )
    return readings[best].dt.strftime("%Y-%m-%d")
