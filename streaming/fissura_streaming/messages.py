"""The topics, and what their messages hold."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

import msgspec

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.readings import bounds
from fissura.store.tables import Row
from fissura.widths.scales import LARGEST_MM_PER_PX

READINGS_TOPIC = "fissura.readings"
MEDIA_TOPICS = {"tap": "fissura.taps", "photo": "fissura.photos"}
KINDS = {READINGS_TOPIC: "reading"} | {topic: kind for kind, topic in MEDIA_TOPICS.items()}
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


class Columns(NamedTuple):
    """Readings before they are checked, as a list or an array for each field."""

    structure: Any
    sensor: Any
    time_s: Any
    opening_mm: Any
    digits: Any
    temperature_c: Any
    drivers: Any
    simulated: Any


class _MediaHeaders(msgspec.Struct, omit_defaults=True):
    dataset: str | None = None
    structure: str | None = None
    crack: str | None = None
    time: _Time | None = None
    mm_per_px: Annotated[float, msgspec.Meta(gt=0, le=LARGEST_MM_PER_PX)] | None = None
    label: str | None = None
    group: str | None = None
    simulated: bool | None = None


def reading_message(reading: Reading) -> Message:
    return Message(READINGS_TOPIC, reading.sensor.encode(), msgspec.json.encode(reading), [])


def media_message(kind: str, data: bytes, fields: Row) -> Message:
    stated = {name: value for name, value in msgspec.to_builtins(fields).items() if value}
    headers = [(name, b"true" if v is True else str(v).encode()) for name, v in stated.items()]
    return Message(MEDIA_TOPICS[kind], dict(headers).get("structure"), data, headers)


def decode_headers(headers: Sequence[tuple[str, bytes | None]]) -> Row:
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
    if parsed.time and not bounds.EARLIEST <= fields["time"] <= bounds.latest():
        raise FissuraError(bounds.IMPOSSIBLE_TIME)
    return fields | ({"label": labels.normalise(parsed.label)} if parsed.label else {})
