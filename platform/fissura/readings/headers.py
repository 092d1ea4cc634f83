"""What the columns of a logger file hold, going by their headers and units.

`stated` maps each header to its text together with that of the rows of units under it.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fissura.errors import FissuraError
from fissura.readings import units
from fissura.readings.columns import Columns

_TIME = re.compile(
    r"(?i)((inspection|reading|survey|visit|measurement|sample|local|utc)[-_ ]?)?"
    r"(time|date|ts|datum|zeit)([-_ /]?(and[-_ ]|& )?(time|stamp))?([-_ ,(\[].*)?"
)
_OPENING = re.compile(r"(?i)opening|width|disp(?:lacement)?|crack|movement")
_OTHER_LENGTH = re.compile(r"(?i)rain|precip|snow|water|level|depth|height|length|limit|threshold")
_NOT_THE_GAUGE_S = re.compile(r"(?i)dew|panel|ptemp|logger|cpu")
# HOBO adds serial numbers and a label. Worldsensing puts the quantity before the channel.
_HOBO = re.compile(r",? ?\(?LGR S/N: (?:.*LBL: ([^)]+)|.*?(\d+)\)?$).*")
_WORLDSENSING = re.compile(r"^[A-Za-z]+-(?=\d+-(?:VW-)?Ch\d)")
_ROLE_WORDS = re.compile(
    r"opening|width|disp\w*|crack\w*|movement|digits?|freq\w*|hz|gauge|temp\w*|therm\w*|tt?|deg\w*|[cf]"
)

Stated = Mapping[str, str]


class Gauge(NamedTuple):
    """`unit` is None where neither the file nor the user states one."""

    column: str
    sensor: str
    unit: str | None
    temperature: str | None


def is_header(row: Sequence[str], times: Sequence[str], chosen: bool) -> bool:
    """`times` are names that the time column may have. Unless `chosen`, so may the usual ones."""
    # A line of settings such as `Date,2024-04-15` has a number where a header has a name.
    names = [cell for cell in row if re.match(r"\D", cell)]
    if any(cell.casefold() == time.casefold() for cell in row for time in times):
        return len(row) > 1
    setting = len(names) == 2 and re.search(r"(?i)zone|format|:$", names[0])
    return not chosen and len(names) > 1 and not setting and any(map(_is_time, row))


def _is_time(name: str) -> bool:
    return bool(_TIME.fullmatch(name)) and "zone" not in name.lower()


def time_columns(file: str, header: list[str], chosen: str | None) -> list[str]:
    """The time column, or a date column and the time of day that goes with it."""
    bare = {re.sub(r" ?[(\[,].*", "", name).lower(): name for name in header}
    if {"date", "time"} <= bare.keys() and (chosen or "date").lower() in ("date", "time"):
        return [bare["date"], bare["time"]]
    named = [find(file, header, chosen)] if chosen else list(filter(_is_time, header))
    if not named:
        raise FissuraError(f"{file}: name the time column with --time.")
    return named[:1]


def stated_zone(header: Sequence[str], above: Sequence[Sequence[str]]) -> str | None:
    """From the time column's name, or from a line of settings."""
    if zone := re.search(r"(?:GMT|UTC)(?: ?[+-]\d\d?(?::?\d\d)?)?", " ".join(header).upper()):
        return zone[0]
    lines = (re.fullmatch(r"(?i)#? ?time ?zone[:= ]+(\S+) *", " ".join(row)) for row in above)
    return next((line[1] for line in lines if line), None)


def find(file: str, names: Sequence[str], column: str) -> str:
    """By its whole name, or by a beginning that no other shares."""
    wanted = column.casefold()
    for matches in (
        [name for name in names if name == column],
        [name for name in names if name.casefold() == wanted],
        [name for name in names if re.match(rf"{re.escape(wanted)}(\W|_)", name.casefold())],
    ):
        if len(matches) == 1:
            return matches[0]
    raise FissuraError(f"{file} has no column {column!r}. It has: {'; '.join(names)}.")


def gauges(file: str, stated: Stated, columns: Columns) -> list[Gauge]:
    """The columns that the user names, or else those that state a gauge's unit."""
    names = list(stated)
    drivers = [find(file, names, name) for name in columns.drivers]
    chosen = [find(file, names, value) for value in columns.values] or _unasked(stated, drivers)
    thermometers = [
        name
        for name, text in stated.items()
        if units.temperature_unit(text) and not units.gauge_unit(text) and name not in chosen
    ]
    asked = [name for name in drivers if name in thermometers][:1]
    if columns.temperature:
        none = columns.temperature.lower() == "none"
        thermometers, asked = [], [] if none else [find(file, names, columns.temperature)]
    found = []
    for column in dict.fromkeys(chosen):
        own = _thermometer(column, thermometers) or next(iter(asked), None)
        unit = columns.unit or units.gauge_unit(stated[column])
        found.append(Gauge(column, _sensor(column), unit, own))
    return found


def spelt_as(found: list[Gauge], known: Sequence[str]) -> list[Gauge]:
    """Headers that were saved in other letter case make no new sensors."""
    own = {gauge.sensor for gauge in found}
    alike = {sensor.casefold(): sensor for sensor in known if sensor not in own}
    return [
        g if g.sensor in known else g._replace(sensor=alike.get(g.sensor.casefold(), g.sensor))
        for g in found
    ]


def _unasked(stated: Stated, drivers: list[str]) -> list[str]:
    """Lengths, else digits, else frequencies: a logger that has one derived it from the next."""
    unit = {name: units.gauge_unit(text) for name, text in stated.items() if name not in drivers}
    lengths = [
        name
        for name in unit
        if unit[name] in units.MM_PER
        and not _OTHER_LENGTH.search(name)
        and (unit[name] not in ("m", "cm") or _OPENING.search(name))
    ]
    wires = ([name for name in unit if unit[name] == raw] for raw in (units.DIGITS, "hz"))
    return lengths or next(filter(None, wires), [])


def _sensor(column: str) -> str:
    """`opening_mm` and `Opening (in)` are one sensor, saved in two ways."""
    hobo = _HOBO.search(column)
    name = _WORLDSENSING.sub("", units.without_length(_HOBO.sub("", column))).strip(" ,") or column
    if hobo:
        return hobo[1] or f"{name} {hobo[2]}"
    return name.lower() if _OPENING.fullmatch(name) else name


def _thermometer(column: str, thermometers: list[str]) -> str | None:
    """Disp_Lower goes with TT_Lower. Failing that, a gauge takes the one that is nobody's."""
    own = [name for name in thermometers if _channel(name) == _channel(column)]
    others = [name for name in thermometers if not _NOT_THE_GAUGE_S.search(name)]
    shared = [name for name in others if not _channel(name)]
    return next((names[0] for names in (own[:1], shared, others) if len(names) == 1), None)


def _channel(name: str) -> list[str]:
    words = re.findall(r"[a-z]+|\d+", _sensor(name).casefold())
    return [word for word in words if not _ROLE_WORDS.fullmatch(word)]
