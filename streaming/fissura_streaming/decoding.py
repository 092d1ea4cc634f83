"""From messages to rows of the readings table, and reasons for those that make none."""

import json
import math
import os
import pkgutil
import runpy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.readings import bounds
from fissura.sheets.numbers import NO_VALUE_CODES
from fissura.store.tables import FLAG, NUMBER, READINGS, TEXT, TIME
from fissura_streaming.mappings import Mapping
from fissura_streaming.messages import Reading
from fissura_streaming.rejecting import Record, headers_of

Decoder = Callable[[bytes], Any]

LARGEST_BYTES = 1 << 20
_LONGEST_ID = 200
_BOM = "\ufeff".encode()
_own_format = msgspec.json.Decoder(Reading).decode
_NO_VALUE = pa.array(NO_VALUE_CODES, NUMBER)


class Decoded(NamedTuple):
    """`places` has for each row the place of its message, and `reasons` is by those places."""

    readings: pa.Table
    places: Sequence[int]
    reasons: dict[int, str]


@dataclass(frozen=True)
class Formats:
    """By topic. One with neither a mapping nor a decoder carries Fissura's own messages."""

    mappings: dict[str, Mapping] = field(default_factory=dict)
    decoders: dict[str, Decoder] = field(default_factory=dict)

    def decode(self, records: Sequence[Record]) -> Decoded:
        """A bad reading rejects its message, and the others in that message still count."""
        readings: list[Reading] = []
        places: list[int] = []
        reasons: dict[int, str] = {}
        theirs = {*self.mappings, *self.decoders}
        for place, record in enumerate(records):
            try:
                if len(value := record.value() or b"") > LARGEST_BYTES:
                    reasons[place] = f"too large: readings come in up to {LARGEST_BYTES >> 20} MiB"
                elif theirs and record.topic() in theirs:
                    for reading in self._theirs(record, value):
                        if isinstance(reading, str):
                            reasons.setdefault(place, reading)
                        else:
                            readings.append(reading)
                            places.append(place)
                else:
                    readings.append(_own_format(value.removeprefix(_BOM)))
                    places.append(place)
            except (ValueError, RecursionError) as error:
                reasons[place] = f"not a reading: {error}"
            except FissuraError as error:
                reasons[place] = str(error)
        table, sound = _table(readings), np.ones(len(readings), bool)
        for reason, faulty in _faults(table):
            for row in np.flatnonzero(faulty.fill_null(False)):
                sound[row] = False
                reasons.setdefault(places[row], reason)
        if sound.all():
            return Decoded(table, places, reasons)
        return Decoded(table.filter(sound), np.compress(sound, places).tolist(), reasons)

    def _theirs(self, record: Record, value: bytes) -> Iterator[Reading | str]:
        if decoder := self.decoders.get(record.topic()):
            try:
                message = decoder(value)
                message = list(message) if isinstance(message, Iterator | tuple) else message
            except Exception as error:
                raise FissuraError(f"the decoder raised {type(error).__name__}: {error}") from error
        else:
            message = json.loads(value)  # It takes the NaN of one channel among several.
        if message is None:
            raise FissuraError("not a reading: the message is empty")
        items = message if isinstance(message, list) else [message]
        if mapping := self.mappings.get(record.topic()):
            key = record.key() and record.key().decode(errors="replace")
            headers = {n: v.decode(errors="replace") for n, v in headers_of(record) if v}
            items = list(mapping.items(message, key, headers))
        for number, item in enumerate(items, 1):
            try:
                reading = msgspec.convert(mapping.reading(item) if mapping else item, Reading)
                f"{reading.structure}{reading.sensor}".encode()  # JSON can hold half a character.
            except (ValueError, OverflowError, FissuraError) as error:
                yield f"reading {number}: {error}" if items[1:] else str(error)
            else:
                yield reading


def load_decoder(name: str | Decoder) -> Decoder:
    """From `module:function` or `file.py:function`."""
    if not isinstance(name, str):
        return name
    place, _, function = name.rpartition(":")
    try:
        is_file = place.endswith(".py") or os.sep in place
        decoder = runpy.run_path(place)[function] if is_file else pkgutil.resolve_name(name)
    except Exception as error:
        raise FissuraError(
            f"Could not load the decoder {name}: {type(error).__name__}: {error}"
        ) from error
    if not callable(decoder):
        raise FissuraError(f"{name} is no function. Give module:function or file.py:function.")
    return decoder  # type: ignore[no-any-return]


def _table(readings: Sequence[Reading]) -> pa.Table:
    times_s = np.fromiter(map(datetime.timestamp, [r.time for r in readings]), float, len(readings))
    temperatures = pa.array([r.temperature_c for r in readings], NUMBER)
    measured = pc.and_not(pc.is_finite(temperatures), pc.is_in(temperatures, _NO_VALUE))
    columns = {
        "structure": pc.utf8_trim_whitespace(pa.array([r.structure for r in readings], TEXT)),
        "sensor": pc.utf8_trim_whitespace(pa.array([r.sensor for r in readings], TEXT)),
        "time": pa.array(np.rint(times_s * 1e6).astype(np.int64), TIME),
        "opening_mm": pa.array([r.opening_mm for r in readings], NUMBER),
        "digits": pa.array([r.digits for r in readings], NUMBER),
        "temperature_c": pc.if_else(measured, temperatures, None),
        "drivers": pa.array([_drivers(r.drivers) if r.drivers else None for r in readings], TEXT),
        "simulated": pa.array([r.simulated for r in readings], FLAG),
        "import_id": pa.nulls(len(readings), TEXT),
    }
    return pa.table(columns, pa.schema(READINGS.columns))


def _drivers(drivers: dict[str, float | None]) -> str:
    known = {
        name: None
        if value is None or value in NO_VALUE_CODES or not math.isfinite(value)
        else value
        for name, value in drivers.items()
    }
    return json.dumps(known, sort_keys=True)


def _faults(readings: pa.Table) -> Iterator[tuple[str, pa.ChunkedArray]]:
    for name in ("structure", "sensor"):
        length = pc.utf8_length(readings[name])
        yield f"the {name} is empty", pc.equal(length, 0)
        yield f"the {name} has over {_LONGEST_ID} characters", pc.greater(length, _LONGEST_ID)
    yield bounds.IMPOSSIBLE_TIME, pc.less(readings["time"], bounds.EARLIEST)
    yield bounds.IMPOSSIBLE_TIME, pc.greater(readings["time"], bounds.latest())
    opening, digits = readings["opening_mm"], readings["digits"]
    either = "not a reading: it must have either opening_mm or digits"
    yield either, pc.equal(opening.is_null(), digits.is_null())
    value = pc.coalesce(opening, digits)
    yield "the opening is not a number", pc.invert(pc.is_finite(value))
    yield "the opening is a logger's code for no value", pc.is_in(value, _NO_VALUE)
    yield bounds.IMPOSSIBLE_OPENING, pc.greater(pc.abs(opening), bounds.LARGEST_OPENING_MM)
