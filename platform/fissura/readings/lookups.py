"""Finding stored readings, in bounded memory however many there are."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from fissura.readings import bounds, piles
from fissura.readings.piles import SERIES, Pile
from fissura.readings.series import COLUMNS, VALUES, SensorKey
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.tables import READINGS, TEXT, TIME
from fissura.trends.series import DAY_S


def stored_pile(readings: Snapshot, after_s: Mapping[SensorKey, float]) -> Pile:
    """At least these sensors' readings after these times. They are numbered in the order given."""
    times_us = np.maximum([*after_s.values()], bounds.EARLIEST.timestamp()) * 1e6
    spans = {
        "structure": pa.array([structure for structure, _ in after_s], TEXT),
        "sensor": pa.array([sensor for _, sensor in after_s], TEXT),
        "time_min": pa.array(times_us.astype(np.int64), TIME),
        "time_max": pa.repeat(pa.scalar(bounds.latest(), TIME), len(after_s)),
    }
    pile, wanted = Pile(), _ids(pa.table(spans))
    for rows in _scan(readings, COLUMNS, during(pa.table(spans))):
        filled = [name for name in VALUES if rows[name].null_count < len(rows)]
        rows = rows.select(filled).append_column(SERIES, pc.index_in(_ids(rows), wanted))
        pile.add(rows.filter(rows[SERIES].is_valid()) if rows[SERIES].null_count else rows)
    return pile


def earliest_s(readings: Snapshot, where: pc.Expression) -> dict[SensorKey, float]:
    """For each sensor that has such readings, the time of the first."""
    found: dict[SensorKey, float] = {}
    for rows in _scan(readings, READINGS.key, where):
        for row in rows.group_by(["structure", "sensor"]).aggregate([("time", "min")]).to_pylist():
            key, time_s = (row["structure"], row["sensor"]), row["time_min"].timestamp()
            found[key] = min(time_s, found.get(key, time_s))
    return found


def _scan(readings: Snapshot, columns: Sequence[str], where: pc.Expression) -> Iterator[pa.Table]:
    """As `Snapshot.read`, a slice at a time."""
    where = where if readings.shown is None else where & readings.shown
    waiting, count = [], 0
    for group in readings.row_groups(where):
        waiting.append(group)
        count += group.row_groups[0].num_rows
        if count >= piles.SLICE_ROWS:
            yield _read(readings, waiting, columns, where)
            waiting, count = [], 0
    if waiting:
        yield _read(readings, waiting, columns, where)


def _read(
    readings: Snapshot, groups: list[ds.Fragment], columns: Sequence[str], where: pc.Expression
) -> pa.Table:
    whole = readings.dataset
    some = ds.FileSystemDataset(groups, whole.schema, whole.format, whole.filesystem)
    return some.to_table(list(columns), where)


def _ids(rows: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(rows["structure"], rows["sensor"], "\0")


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
