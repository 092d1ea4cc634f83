"""Storing readings, each once, from a file or from a stream."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fissura.readings.frontier import Frontier
from fissura.readings.series import during
from fissura.store import keys
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import READINGS, TEXT
from fissura.store.writes import Progress, Reject, add_rejects, commit_rows

# Downloads in other units round differently.
_SAME = {"opening_mm": ("mm", 1e-4), "digits": ("digits", 0.01)}
_COMPARED = [*READINGS.key, *_SAME]


class StoredReadings(NamedTuple):
    added: int
    duplicates: int
    rejected: list[Reject]


def store_readings(
    home: Home,
    readings: pa.Table,
    progress: Progress = None,
    import_id: str | None = None,
    frontier: Frontier | None = None,
) -> StoredReadings:
    """Add the new readings, with `progress`, in one commit. The first value for a time stands."""
    ids = pa.repeat(pa.scalar(import_id, TEXT), len(readings))
    readings = readings.set_column(readings.column_names.index("import_id"), "import_id", ids)
    for snapshot in attempts(home, READINGS):
        marks = progress and progress(snapshot)
        new, _, rejected = _compared(_stored(snapshot, readings, frontier), readings)
        add_rejects(home, rejected)
        if commit_rows(snapshot, new, marks):
            break
    return StoredReadings(len(new), len(readings) - len(new) - len(rejected), rejected)


def count_conflicts(home: Home, readings: pa.Table) -> tuple[int, int]:
    """How many of the readings' times are stored, and how many of those with another value."""
    if not len(stored := _stored(Snapshot(home, READINGS), readings)):
        return 0, 0
    _, shared, conflicts = _compared(stored, readings)
    return shared, len(conflicts)


def _stored(snapshot: Snapshot, readings: pa.Table, frontier: Frontier | None = None) -> pa.Table:
    if not (snapshot.parts or frontier):
        return snapshot.read(_COMPARED)
    spans = readings.group_by(["structure", "sensor"]).aggregate([("time", "min"), ("time", "max")])
    return snapshot.read(
        _COMPARED, during(frontier.narrowed(snapshot, spans) if frontier else spans)
    )


def _compared(stored: pa.Table, readings: pa.Table) -> tuple[pa.Table, int, list[Reject]]:
    """The new readings in order, how many have stored times, and those with another value."""
    both = pa.concat_tables([stored, readings.select(_COMPARED)])
    rows, firsts = keys.runs(both, READINGS.key)
    new = rows[(rows == firsts) & (rows >= len(stored))] - len(stored)
    repeats, kept = rows[rows != firsts], firsts[rows != firsts]
    rejects = []
    for name, (unit, within) in _SAME.items():
        values = both[name].to_numpy()
        differs = np.abs(values[repeats] - values[kept]) > within
        rejects += [
            Reject(
                path=f"{row['structure']}/{row['sensor']} at {row['time'].isoformat()}",
                reason=f"reads {row[name]} {unit}, but {value} {unit} is stored for that time",
            )
            for row, value in zip(
                both.take(repeats[differs]).to_pylist(), values[kept[differs]].tolist(), strict=True
            )
        ]
    unmoved = np.array_equal(new, np.arange(len(readings)))
    return readings if unmoved else readings.take(new), int((kept < len(stored)).sum()), rejects
