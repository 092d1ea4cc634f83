"""How an owner's own messages become readings."""

import os
import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError

from fissura.errors import FissuraError
from fissura.readings import units
from fissura.sheets.numbers import NO_VALUE_CODES
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import MAPPINGS, Row
from fissura.store.writes import correct

_DIGITS = re.compile(r"\d+(\.\d+)?")
# The units of an epoch time cannot be confused between 1973 and the year 5000.
_LEAST_EPOCH = 1e8
_PER_SECOND = (1, 1e3, 1e6, 1e9)
_NO_VALUE = frozenset(NO_VALUE_CODES)
_compiled = cache(jmespath.compile)


class Mapping(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The first four, `each`, `temperature` and the values of `drivers` are JMESPath."""

    structure: str
    sensor: str
    time: str
    opening: str
    unit: Literal["mm", "um", "µm", "cm", "m", "in", "digits"]
    each: str | None = None
    temperature: str | None = None
    temperature_unit: Literal["C", "F", "K"] = "C"
    drivers: dict[str, str] = {}
    zone: str | None = None
    time_format: str | None = None
    simulated: bool = False

    def items(self, message: Any, key: str | None, headers: dict[str, str]) -> Iterator[Row]:
        """What the paths are looked up in, for each reading of a message."""
        around = {"message": message, "key": key, "headers": headers}
        around |= message if isinstance(message, dict) else {}
        items = _search(self.each, around) if self.each else message
        if self.each and isinstance(items, dict):
            items = [{"name": name, "value": value} for name, value in items.items()]
        elif self.each and not isinstance(items, list):
            raise FissuraError(f"`each`: {self.each} finds no list or object")
        for item in items if isinstance(items, list) else [{}]:
            yield around | (item if isinstance(item, dict) else {"value": item})

    def reading(self, item: Row) -> Row:
        """With the names and units of Fissura's own messages."""
        opening = _number("opening", _required("opening", self.opening, item))
        reading: Row = {
            "structure": _id("structure", _required("structure", self.structure, item)),
            "sensor": _id("sensor", _required("sensor", self.sensor, item)),
            "time": self._time(_required("time", self.time, item)),
            "drivers": {n: _number(n, _search(path, item)) for n, path in self.drivers.items()},
            "simulated": self.simulated,
        }
        if opening is None:
            raise FissuraError("the opening is a logger's code for no value")
        if self.unit == units.DIGITS:
            reading["digits"] = opening
        else:
            reading["opening_mm"] = round(opening * units.MM_PER[self.unit.replace("µ", "u")], 9)
        degrees = _number("temperature", self.temperature and _search(self.temperature, item))
        if degrees is not None:
            celsius = {"C": degrees, "F": (degrees - 32) / 1.8, "K": degrees - 273.15}
            reading["temperature_c"] = round(celsius[self.temperature_unit], 9)
        return reading

    def _time(self, value: Any) -> datetime:
        if not self.time_format and (type(value) in (int, float) or _DIGITS.fullmatch(str(value))):
            count = float(value)
            for per_s in _PER_SECOND:
                if _LEAST_EPOCH <= count / per_s < 1000 * _LEAST_EPOCH:
                    return datetime.fromtimestamp(count / per_s, UTC)
        try:
            if self.time_format:
                value = datetime.strptime(str(value), self.time_format)  # noqa: DTZ007
            time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        except (TypeError, ValueError):
            raise FissuraError(
                f"the time {value!r:.40} is not understood: give `time_format` in the mapping"
            ) from None
        if time.tzinfo:
            return time
        if not self.zone:
            raise FissuraError("the time has no zone: give `zone` in the mapping")
        time = time.replace(tzinfo=ZoneInfo(self.zone))
        if time.utcoffset() != time.replace(fold=1).utcoffset():
            raise FissuraError(f"the clocks changed in {self.zone}, so that time is not one moment")
        return time.astimezone(UTC)


def read_mapping(file: str | os.PathLike[str]) -> Mapping:
    try:
        mapping = msgspec.convert(tomllib.loads(Path(file).read_text("utf-8-sig")), Mapping)
    except ValueError as error:
        raise FissuraError(f"{file} is not a mapping: {error}.") from error
    paths = (mapping.structure, mapping.sensor, mapping.time, mapping.opening, mapping.each)
    for path in filter(None, (*paths, mapping.temperature, *mapping.drivers.values())):
        try:
            _compiled(path)
        except JMESPathError:
            raise FissuraError(
                f"{file}: {path!r} is not a JMESPath. Write a fixed text as \"'B-12'\", and a "
                """field with other signs than letters, digits and _ as '"crack-width"'."""
            ) from None
    if mapping.zone and mapping.zone not in available_timezones():
        raise FissuraError(f"{file}: {mapping.zone!r} is not a zone, as Europe/Paris is.")
    return mapping


def saved_mappings(home: Home) -> dict[str, Mapping]:
    rows = Snapshot(home, MAPPINGS).read().to_pylist()
    return {row["topic"]: msgspec.json.decode(row["mapping"], type=Mapping) for row in rows}


def save_mapping(home: Home, topics: list[str], mapping: Mapping) -> None:
    text = msgspec.json.encode(mapping).decode()
    correct(home, MAPPINGS, [{"topic": topic, "mapping": text} for topic in topics])


def _search(path: str, item: Row) -> Any:
    if names := _plain_names(path):  # Most paths are, and this is several times as fast.
        found: Any = item
        for name in names:
            found = found.get(name) if isinstance(found, dict) else None
        return found
    try:
        return _compiled(path).search(item)
    except (JMESPathError, TypeError) as error:
        raise FissuraError(f"{path} cannot be looked up: {error}") from error


@cache
def _plain_names(path: str) -> list[str]:
    return names if all(map(str.isidentifier, names := path.split("."))) else []


def _required(what: str, path: str, item: Row) -> Any:
    if (value := _search(path, item)) is None:
        raise FissuraError(f"no {what} at {path}")
    return value


def _id(what: str, value: Any) -> str:
    if type(value) not in (str, int):
        raise FissuraError(f"the {what} is {value!r:.40}, not a text or a whole number")
    return str(value)


def _number(what: str, value: Any) -> float | None:
    """None for no value, also where a logger's code stands for that."""
    if value is None or value == "":
        return None
    try:
        number = float(str(value) if isinstance(value, bool) else value)
    except (TypeError, ValueError, OverflowError):
        raise FissuraError(f"the {what} is {value!r:.40}, not a number") from None
    return None if number in _NO_VALUE else number
