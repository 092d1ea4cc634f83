"""How an owner's own messages become readings."""

import os
import tomllib
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal
from zoneinfo import available_timezones

import msgspec
import numpy as np
from jmespath.exceptions import JMESPathError

from fissura.errors import FissuraError
from fissura.readings import units
from fissura.sheets.text import as_text
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import MAPPINGS, Row
from fissura.store.writes import correct
from fissura_streaming.fields import Fields, as_id, as_number, as_time_s, compiled, look_up
from fissura_streaming.messages import Columns
from fissura_streaming.rejecting import Record, headers_of

# What each reads at 0 °C, and adds with each degree.
_TEMPERATURE_SCALES = {"C": (0, 1), "F": (32, 1.8), "K": (273.15, 1)}


class Mapping(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, dict=True
):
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

    def items(self, message: Any, record: Record) -> list[Row]:
        """What the paths are looked up in, for each reading of a message."""
        around = {"message": message}
        if self._names_the_record:
            key, headers = record.key(), headers_of(record)
            around["key"] = key and key.decode(errors="replace")
            around["headers"] = {name: v.decode(errors="replace") for name, v in headers if v}
        if isinstance(message, dict):
            around |= message
        items = look_up(self.each, [around])[0] if self.each else message
        if self.each and isinstance(items, dict):
            items = [{"name": name, "value": value} for name, value in items.items()]
        if isinstance(items, list):
            return [
                around | (item if isinstance(item, dict) else {"value": item}) for item in items
            ]
        if self.each:
            raise FissuraError(f"`each`: {self.each} finds no list or object")
        return [around]

    def columns(self, items: Sequence[Row]) -> tuple[Columns, dict[int, str]]:
        """In Fissura's units, and by their places what is wrong with some of the items."""
        fields, as_time = Fields(items), partial(as_time_s, self.time_format, self.zone)
        structures = fields.column("structure", self.structure, as_id, required=True)
        sensors = fields.column("sensor", self.sensor, as_id, required=True)
        times_s = fields.column("time", self.time, as_time, required=True)
        read = fields.column("opening", self.opening, _as_opening, required=True)
        degrees = np.array(fields.column("temperature", self.temperature, as_number), float)
        drivers = [fields.column(name, path, as_number) for name, path in self.drivers.items()]
        zero, per_c = _TEMPERATURE_SCALES[self.temperature_unit]
        nothing, mm_per = [None] * len(items), units.MM_PER.get(self.unit.replace("µ", "u"))
        with np.errstate(over="ignore"):  # What is that large is rejected later.
            return Columns(
                structure=structures,
                sensor=sensors,
                time_s=np.nan_to_num(np.array(times_s, float)),
                opening_mm=(np.array(read, float) * mm_per).round(9) if mm_per else nothing,
                digits=nothing if mm_per else read,
                temperature_c=((degrees - zero) / per_c).round(9),
                drivers=[dict(zip(self.drivers, row)) for row in zip(*drivers)] or nothing,  # noqa: B905
                simulated=[self.simulated] * len(items),
            ), fields.reasons

    @property
    def paths(self) -> list[str]:
        stated = (self.structure, self.sensor, self.time, self.opening, self.each, self.temperature)
        return [path for path in (*stated, *self.drivers.values()) if path is not None]

    @cached_property
    def _names_the_record(self) -> bool:
        return any("key" in path or "headers" in path for path in self.paths)


def _as_opening(value: Any) -> float:
    if (number := as_number(value)) is None:
        raise FissuraError("is a logger's code for no value")
    return number


def read_mapping(file: str | os.PathLike[str]) -> Mapping:
    try:
        mapping = msgspec.convert(tomllib.loads(as_text(Path(file).read_bytes(), file)), Mapping)
    except ValueError as error:
        raise FissuraError(f"{file} is not a mapping: {error}.") from error
    for path in mapping.paths:
        try:
            compiled(path)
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
