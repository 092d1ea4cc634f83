"""Rows of the readings table as each sensor's series."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.readings.piles import SERIES, Pile
from fissura.store import keys
from fissura.store.tables import READINGS
from fissura.trends.series import DRIVER, TEMPERATURE, Series, take

COLUMNS = [name for name in READINGS.columns if name != "import_id"]
VALUES = COLUMNS[2:]

SensorKey = tuple[str, str]  # The structure and the sensor.


class Portion(NamedTuple):
    """Some or all of the readings of a series, in time order, and whether any is simulated."""

    number: int
    series: Series
    simulated: bool


def completed(readings: pa.Table, names: Iterable[str] = READINGS.columns) -> pa.Table:
    """With these columns, as the table has them. Those that it lacks are null."""
    given = dict(zip(readings.column_names, readings.columns, strict=True))
    kinds = {name: READINGS.columns[name] for name in names}
    return pa.table(
        {
            name: given[name].cast(kind) if name in given else pa.nulls(len(readings), kind)
            for name, kind in kinds.items()
        }
    )


def portions(pile: Pile) -> Iterator[Portion]:
    """In the order of series, then time. Of readings with the same time, the first counts."""
    for rows in pile:
        order, firsts = keys.runs(rows, (SERIES, "time"))
        rows = rows.take(order[order == firsts])
        numbers, rows = rows[SERIES].to_numpy(), completed(rows, VALUES)
        whole = {
            "time_s": rows["time"].cast(pa.int64()).to_numpy() / 1e6,
            "mm": rows["opening_mm"].to_numpy(),
            "digits": rows["digits"].to_numpy(),
            TEMPERATURE: rows[TEMPERATURE].to_numpy(),
        }
        simulated = rows["simulated"].fill_null(False).to_numpy()
        for start, end in pairwise([0, *np.flatnonzero(np.diff(numbers)) + 1, len(rows)]):
            series = take(whole, slice(start, end)) | _drivers(rows["drivers"][start:end])
            yield Portion(int(numbers[start]), series, bool(simulated[start:end].any()))


def _drivers(texts: pa.ChunkedArray) -> Series:
    if texts.null_count == len(texts):
        return {}
    rows = msgspec.json.decode(f"[{','.join(pc.fill_null(texts, '{}').to_pylist())}]")
    names = {name for row in rows for name in row}
    return {
        DRIVER + name: np.array([row.get(name) for row in rows], float) for name in sorted(names)
    }
