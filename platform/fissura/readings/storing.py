"""Storing readings, each once, from a file or from a stream."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.store import keys
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import READINGS, TEXT
from fissura.store.writes import Marks, Reject, add_rejects, commit_rows

# Downloads in other units round differently.
_SAME = {"opening_mm": ("mm", 1e-4), "digits": ("digits", 0.01)}


class StoredReadings(NamedTuple):
    added: int
    duplicates: int
    rejected: list[Reject]


def store_readings(
    home: Home, readings: pa.Table, marks: Marks = None, import_id: str | None = None
) -> StoredReadings:
    """Add the new readings, with `marks`, in one commit. The first value for a time stands."""
    key = READINGS.key
    ids = pa.repeat(pa.scalar(import_id, TEXT), len(readings))
    readings = readings.set_column(readings.column_names.index("import_id"), "import_id", ids)
    for snapshot in attempts(home, READINGS):
        stored = _stored(snapshot, readings)
        new = keys.in_order(keys.unknown(readings, stored, key), key, distinct=True)
        rejected = []
        if len(new) < len(readings):
            rejected = _conflicts(
                readings, pa.concat_tables([stored, new.select(stored.column_names)])
            )
            add_rejects(home, rejected)
        if commit_rows(snapshot, new, marks):
            break
    return StoredReadings(len(new), len(readings) - len(new) - len(rejected), rejected)


def count_conflicts(home: Home, readings: pa.Table) -> tuple[int, int]:
    """How many of the readings' times are stored, and how many of those with another value."""
    stored = _stored(Snapshot(home, READINGS), readings)
    if not len(stored):
        return 0, 0
    shared = len(readings) - len(keys.unknown(readings, stored, READINGS.key))
    return shared, len(_conflicts(readings, stored))


def _stored(snapshot: Snapshot, readings: pa.Table) -> pa.Table:
    return snapshot.read([*READINGS.key, *_SAME], keys.near(readings, READINGS.key))


def _conflicts(readings: pa.Table, kept: pa.Table) -> list[Reject]:
    match, rejects = keys.positions(readings, kept, READINGS.key), []
    for name, (unit, within) in _SAME.items():
        values = kept[name].take(match)
        differs = np.abs(pc.subtract(readings[name], values).to_numpy()) > within
        rejects += [
            Reject(
                path=f"{row['structure']}/{row['sensor']} at {row['time'].isoformat()}",
                reason=f"reads {row[name]} {unit}, but {row['kept']} {unit} "
                "is stored for that time",
            )
            for row in readings.append_column("kept", values).filter(differs).to_pylist()
        ]
    return rejects
