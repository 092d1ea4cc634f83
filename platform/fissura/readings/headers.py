"""What the columns of a logger file hold, going by their headers and units."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fissura.errors import FissuraError

_TIME = re.compile(r"(?i)(time|date|ts)([-_ /]?(and[-_ ])?(time|stamp))?([-_ ,(\[].*)?")
_OPENING = re.compile(r"(?i)opening|width|disp|crack|movement")
_TEMPERATURE = re.compile(r"(?i)temp|[°º] ?[cf]\b|deg ?[cf]\b")
_FAHRENHEIT = re.compile(r"(?i)([°º_(\[ ]|deg)f\b|fahrenheit")
_LENGTH = re.compile(
    r"[_ (\[/-]((?i:mm|[µμu]m|microns?|cm|inch(?:es)?))(?=$|[ )\],])"
    # These two are also a word and a letter, as in `Width in span 2` or `Crack M`.
    r"|[_ (\[](in|m)(?=$|[)\],])"
)
_MM_PER = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "inch": 25.4, "inches": 25.4}


class Gauge(NamedTuple):
    column: str
    sensor: str
    mm_per_unit: float
    unit_assumed: bool
    temperature: str | None
    fahrenheit: bool


def is_header(row: Sequence[str], time: str | None) -> bool:
    # A line of settings such as `Date,2024-04-15` has a number where a header has a name.
    names = [cell for cell in row if re.match(r"\D", cell)]
    named = time in row if time else any(_TIME.fullmatch(cell) for cell in row)
    return named and (len(names) > 1 or (time is not None and len(row) > 1))


def time_columns(header: list[str], chosen: str | None) -> list[str]:
    """The time column, or a date column and the time of day that goes with it."""
    lower = {name.lower(): name for name in header}
    if "date" in lower and "time" in lower and (chosen or "date").lower() in ("date", "time"):
        return [lower["date"], lower["time"]]
    return [chosen or next(name for name in header if _TIME.fullmatch(name))]


def stated_zone(header: Sequence[str]) -> str | None:
    zone = re.search(r"(?:GMT|UTC) ?[+-]\d\d?(?::?\d\d)?", " ".join(header))
    return zone and zone[0]


def find(file: str, units: Mapping[str, str], column: str) -> str:
    for name in sorted(units, key=lambda name: name != column):
        if name.casefold() == column.casefold():
            return name
    raise FissuraError(f"{file} has no column {column!r}. It has: {', '.join(units)}.")


def gauges(
    file: str, units: Mapping[str, str], values: Sequence[str], temperature: str | None
) -> list[Gauge]:
    """The columns named in `values`, or else those that name an opening and state a length unit."""
    columns = [find(file, units, value) for value in values] or [
        name for name, text in units.items() if _OPENING.search(name) and _LENGTH.search(text)
    ]
    if not columns:
        raise FissuraError(
            f"{file}: no column states an opening with its unit. "
            f"Name one with --value. It has: {', '.join(units)}."
        )
    thermometers = [name for name, text in units.items() if _TEMPERATURE.search(text)]
    if temperature:
        thermometers = [find(file, units, temperature)]
    return [_gauge(column, units, thermometers) for column in columns]


def _gauge(column: str, units: Mapping[str, str], thermometers: list[str]) -> Gauge:
    stated = ["".join(groups) for groups in _LENGTH.findall(units[column])]
    # `opening_mm` and `Opening (in)` are one sensor, saved in two ways.
    sensor = _LENGTH.sub("", column).strip(" ()[],")
    if len(thermometers) > 1:  # Disp_Lower goes with TT_Lower.
        thermometers = [name for name in thermometers if _channel(name) == _channel(sensor)]
    thermometer = thermometers[0] if len(thermometers) == 1 else None
    return Gauge(
        column,
        sensor.lower() if _OPENING.fullmatch(sensor) else sensor,
        _MM_PER.get(stated[-1].lower(), 0.001) if stated else 1,
        not stated,
        thermometer,
        bool(thermometer and _FAHRENHEIT.search(units[thermometer])),
    )


def _channel(name: str) -> str:
    return re.split(r"[-_ ]", name.casefold())[-1]
