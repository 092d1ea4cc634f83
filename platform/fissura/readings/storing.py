"""Storing readings, each once, from a file or from a stream."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.store import keys
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import READINGS
from fissura.store.writes import Marks, Reject, add_rejects, commit_rows

_SAME_MM = 1e-4  # Downloads in other units round differently.


class StoredReadings(NamedTuple):
    added: int
    duplicates: int
    rejected: list[Reject]


def store_readings(home: Home, readings: pa.Table, marks: Marks = None) -> StoredReadings:
    """Add the new readings, with `marks`, in one commit. The first value for a time stands."""
    key = READINGS.key
    for snapshot in attempts(home, READINGS):
        stored = _stored(snapshot, readings)
        new = keys.firsts(keys.unknown(readings, stored, key), key)
        rejected = []
        if len(new) < len(readings):
            rejected = _conflicts(
                readings, pa.concat_tables([stored, new.select(stored.column_names)])
            )
            add_rejects(home, rejected)
        if commit_rows(snapshot, new.sort_by([(name, "ascending") for name in key]), marks):
            break
    return StoredReadings(len(new), len(readings) - len(new) - len(rejected), rejected)


def count_conflicts(home: Home, readings: pa.Table) -> tuple[int, int]:
    """How many of the readings' times are stored, and how many of those with another value."""
    stored = _stored(Snapshot(home, READINGS), readings)
    shared = len(readings) - len(keys.unknown(readings, stored, READINGS.key))
    return shared, len(_conflicts(readings, stored))


def _stored(snapshot: Snapshot, readings: pa.Table) -> pa.Table:
    return snapshot.read([*READINGS.key, "opening_mm"], keys.near(readings, READINGS.key))


def _conflicts(readings: pa.Table, kept: pa.Table) -> list[Reject]:
    kept_mm = kept["opening_mm"].take(keys.positions(readings, kept, READINGS.key))
    differs = np.abs(pc.subtract(readings["opening_mm"], kept_mm).to_numpy()) > _SAME_MM
    return [
        Reject(
            path=f"{row['structure']}/{row['sensor']} at {row['time'].isoformat()}",
            reason=f"reads {row['opening_mm']} mm, but {row['kept']} mm is stored for that time",
        )
        for row in readings.append_column("kept", kept_mm).filter(differs).to_pylist()
    ]
