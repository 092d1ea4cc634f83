"""What every streamed reading must be, whatever its message looked like."""

import json
import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.readings import bounds
from fissura.sheets.numbers import NO_VALUE_CODES
from fissura.store.tables import FLAG, NUMBER, READINGS, TEXT, TIME
from fissura_streaming.messages import Columns

_LONGEST_ID = 200
_NO_VALUE = pa.array(NO_VALUE_CODES, NUMBER)


def as_table(columns: Columns) -> pa.Table:
    temperatures = pa.array(columns.temperature_c, NUMBER)
    measured = pc.and_not(pc.is_finite(temperatures), pc.is_in(temperatures, _NO_VALUE))
    arrays = {
        "structure": pc.utf8_trim_whitespace(pa.array(columns.structure, TEXT)),
        "sensor": pc.utf8_trim_whitespace(pa.array(columns.sensor, TEXT)),
        "time": pa.array(np.rint(columns.time_s * 1e6).astype(np.int64), TIME),
        "opening_mm": pa.array(columns.opening_mm, NUMBER),
        "digits": pa.array(columns.digits, NUMBER),
        "temperature_c": pc.if_else(measured, temperatures, None),
        "drivers": pa.array([_drivers(own) if own else None for own in columns.drivers], TEXT),
        "simulated": pa.array(columns.simulated, FLAG),
        "import_id": pa.nulls(len(temperatures), TEXT),
    }
    return pa.table(arrays, pa.schema(READINGS.columns))


def _drivers(drivers: dict[str, float | None]) -> str:
    known = {
        name: None
        if value is None or value in NO_VALUE_CODES or not math.isfinite(value)
        else value
        for name, value in drivers.items()
    }
    return json.dumps(known, sort_keys=True)


def faults_of(readings: pa.Table) -> Iterator[tuple[str, pa.ChunkedArray]]:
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
