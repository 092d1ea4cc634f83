"""The topics, and what their messages hold."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec
import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.readings import bounds
from fissura.sheets.numbers import NO_VALUE_CODES
from fissura.store.tables import READINGS, Row
from fissura.widths.scales import LARGEST_MM_PER_PX

READINGS_TOPIC = "fissura.readings"
MEDIA_TOPICS = {"tap": "fissura.taps", "photo": "fissura.photos"}
TOPICS = (READINGS_TOPIC, *MEDIA_TOPICS.values())
DEFAULT_DATASET = "stream"

Headers = list[tuple[str, bytes]]
_Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes
    headers: Headers


class Reading(msgspec.Struct, omit_defaults=True, gc=False):
    structure: str
    sensor: str
    time: _Time
    opening_mm: float | None = None
    temperature_c: float | None = None
    drivers: dict[str, float | None] | None = None
    simulated: bool = False
    digits: float | None = None


class _MediaHeaders(msgspec.Struct, omit_defaults=True):
    dataset: str | None = None
    structure: str | None = None
    crack: str | None = None
    time: _Time | None = None
    mm_per_px: Annotated[float, msgspec.Meta(gt=0, le=LARGEST_MM_PER_PX)] | None = None
    label: str | None = None
    group: str | None = None
    simulated: bool | None = None


_READING = msgspec.json.Decoder(Reading)
_NO_VALUE = frozenset(NO_VALUE_CODES)


def reading_message(reading: Reading) -> Message:
    return Message(READINGS_TOPIC, reading.sensor.encode(), msgspec.json.encode(reading), [])


def media_message(kind: str, data: bytes, fields: Row) -> Message:
    stated = {name: value for name, value in msgspec.to_builtins(fields).items() if value}
    headers = [(name, b"true" if v is True else str(v).encode()) for name, v in stated.items()]
    return Message(MEDIA_TOPICS[kind], dict(headers).get("structure"), data, headers)


def decode_reading(value: bytes | None, latest: datetime) -> Reading:
    try:
        reading = _READING.decode(value or b"")
        reading.time = reading.time.astimezone(UTC)
    except (ValueError, OverflowError, RecursionError) as error:
        raise FissuraError(f"not a reading: {error}") from error
    reading.structure, reading.sensor = reading.structure.strip(), reading.sensor.strip()
    if not (reading.structure and reading.sensor):
        raise FissuraError("structure or sensor is empty")
    if not bounds.EARLIEST <= reading.time <= latest:
        raise FissuraError(bounds.IMPOSSIBLE_TIME)
    if (reading.opening_mm is None) == (reading.digits is None):
        raise FissuraError("not a reading: it must have either opening_mm or digits")
    for name, value_read in (("opening_mm", reading.opening_mm), ("digits", reading.digits)):
        if value_read in _NO_VALUE:
            raise FissuraError(f"{name} is {value_read:g}, a logger's code for no value")
    if abs(reading.opening_mm or 0) > bounds.LARGEST_OPENING_MM:
        raise FissuraError(bounds.IMPOSSIBLE_OPENING)
    if reading.temperature_c in _NO_VALUE:
        reading.temperature_c = None
    return reading


def readings_table(readings: Sequence[Reading]) -> pa.Table:
    columns = {
        name: [getattr(reading, name) for reading in readings] for name in Reading.__struct_fields__
    }
    columns["import_id"] = [None] * len(readings)
    columns["drivers"] = [json.dumps(d, sort_keys=True) if d else None for d in columns["drivers"]]
    return pa.table(columns, pa.schema(READINGS.columns))


def decode_headers(headers: Headers) -> Row:
    """The fields that a tap or photo message states. Other headers are passed over."""
    try:
        ours = _MediaHeaders.__struct_fields__
        text = {name: value.decode().strip() for name, value in headers if value and name in ours}
        parsed = msgspec.convert({k: v for k, v in text.items() if v}, _MediaHeaders, strict=False)
        fields = {k: v for k, v in msgspec.structs.asdict(parsed).items() if v is not None}
        if parsed.time:
            fields["time"] = parsed.time.astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise FissuraError(f"bad header: {error}") from error
    return fields | ({"label": labels.normalise(parsed.label)} if parsed.label else {})
