"""Rows of the readings table as each sensor's series."""

from collections.abc import Iterable, Iterator

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.store import keys
from fissura.store.tables import READINGS
from fissura.trends.series import DAY_S, DRIVER, TEMPERATURE, Series, take

COLUMNS = [name for name in READINGS.columns if name != "import_id"]

SensorKey = tuple[str, str]  # The structure and the sensor.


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


def by_sensor(readings: pa.Table) -> Iterator[tuple[SensorKey, Series, bool]]:
    """Each sensor's readings in time order, and whether any is simulated. Keys must be unique."""
    readings = keys.in_order(readings, READINGS.key)
    whole = {
        "time_s": readings["time"].cast(pa.int64()).to_numpy() / 1e6,
        "mm": readings["opening_mm"].to_numpy(),
        "digits": readings["digits"].to_numpy(),
        TEMPERATURE: readings[TEMPERATURE].to_numpy(),
    }
    simulated = readings["simulated"].fill_null(False).to_numpy()
    ids = readings.group_by(["structure", "sensor"], use_threads=False).aggregate(
        [([], "count_all")]
    )
    start = 0
    for row in ids.sort_by([(name, "ascending") for name in READINGS.key[:2]]).to_pylist():
        rows = slice(start, start := start + row["count_all"])
        series = take(whole, rows) | _drivers(readings["drivers"][rows])
        yield (row["structure"], row["sensor"]), series, bool(simulated[rows].any())


def during(spans: pa.Table) -> pc.Expression:
    """A filter for at least each sensor's readings from its `time_min` to its `time_max`.

    Sensors are taken with others that start about as long ago, so that one which is dead or late
    does not drag in the history of all.
    """
    first_s = spans["time_min"].cast(pa.int64()).to_numpy() / 1e6
    ages = np.frexp((first_s.max(initial=-np.inf) - first_s) / DAY_S + 1)[1]
    where = pc.scalar(False)
    for age in np.unique(ages):
        group, time = spans.filter(ages == age), pc.field("time")
        within = (time >= pc.min(group["time_min"])) & (time <= pc.max(group["time_max"]))
        where |= keys.near(group, ("structure", "sensor")) & within
    return where


def _drivers(texts: pa.ChunkedArray) -> Series:
    if texts.null_count == len(texts):
        return {}
    rows = msgspec.json.decode(f"[{','.join(pc.fill_null(texts, '{}').to_pylist())}]")
    names = {name for row in rows for name in row}
    return {
        DRIVER + name: np.array([row.get(name) for row in rows], float) for name in sorted(names)
    }
