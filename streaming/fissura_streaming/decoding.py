"""From messages to rows of the readings table, and reasons for those that make none."""

import json
import os
import pkgutil
import runpy
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from fissura.errors import FissuraError
from fissura.readings import bounds
from fissura_streaming.checking import as_table, faults_of
from fissura_streaming.mappings import Mapping
from fissura_streaming.messages import Columns, Reading
from fissura_streaming.rejecting import Record

Decoder = Callable[[bytes], Any]

LARGEST_BYTES = 1 << 20
_BOM = "\ufeff".encode()
_own_format = msgspec.json.Decoder(Reading).decode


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
        """Of one topic. A bad reading rejects its message, but the others in that still count."""
        topic = records[0].topic() if records else ""
        mapping, decoder = self.mappings.get(topic), self.decoders.get(topic)
        items: list[Any] = []
        places: list[int] = []
        reasons: dict[int, str] = {}
        for place, record in enumerate(records):
            try:
                if len(value := record.value() or b"") > LARGEST_BYTES:
                    reasons[place] = f"too large: readings come in up to {LARGEST_BYTES >> 20} MiB"
                elif mapping or decoder:
                    message = _called(decoder, value) if decoder else _any_json(value)
                    own = mapping.items(message, record) if mapping else _listed(message)
                    items += own
                    places += [place] * len(own)
                else:
                    items.append(_own_format(value.removeprefix(_BOM)))
                    places.append(place)
            except (ValueError, RecursionError) as error:
                reasons[place] = f"not a reading: {error}"
            except FissuraError as error:
                reasons[place] = str(error)
        columns, faults = (mapping.columns if mapping else _converted if decoder else _own)(items)
        table = as_table(columns)
        for reason, faulty in faults_of(table):
            for row in np.flatnonzero(faulty.fill_null(False)).tolist():
                faults.setdefault(row, reason)
        if not faults:
            return Decoded(table, places, reasons)
        for row, reason in sorted(faults.items()):
            first, end = bisect_left(places, places[row]), bisect_right(places, places[row])
            which = f"reading {row - first + 1}: " if end - first > 1 else ""
            reasons.setdefault(places[row], which + reason)
        sound = np.delete(np.arange(len(table)), list(faults))
        return Decoded(table.take(sound), np.take(places, sound).tolist(), reasons)


def _any_json(value: bytes) -> Any:
    try:
        return msgspec.json.decode(value)
    except ValueError:  # The slower one takes the NaN of a dead channel among sound ones.
        return json.loads(value)


def _called(decoder: Decoder, value: bytes) -> Any:
    try:
        message = decoder(value)
        return list(message) if isinstance(message, Iterator | tuple) else message
    except Exception as error:
        raise FissuraError(f"the decoder raised {type(error).__name__}: {error}") from error


def _listed(message: Any) -> list[Any]:
    return message if isinstance(message, list) else [message]


def _converted(items: Sequence[Any]) -> tuple[Columns, dict[int, str]]:
    """From what a decoder made, with Fissura's own names."""
    readings, faults = [Reading("", "", bounds.EARLIEST)] * len(items), {}
    for row, item in enumerate(items):
        try:
            reading = msgspec.convert(item, Reading)
            f"{reading.structure}{reading.sensor}".encode()  # A str can hold half a character.
            readings[row] = reading
        except ValueError as error:
            faults[row] = f"not a reading: {error}"
    return _own(readings)[0], faults


def _own(readings: Sequence[Reading]) -> tuple[Columns, dict[int, str]]:
    return Columns(
        structure=[r.structure for r in readings],
        sensor=[r.sensor for r in readings],
        time_s=np.array([r.time.timestamp() for r in readings]),
        opening_mm=[r.opening_mm for r in readings],
        digits=[r.digits for r in readings],
        temperature_c=[r.temperature_c for r in readings],
        drivers=[r.drivers for r in readings],
        simulated=[r.simulated for r in readings],
    ), {}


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
