"""Storing readings, each once, from a file or from a stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from fissura.ahead import ahead
from fissura.readings.frontier import Frontier
from fissura.readings.lookups import during
from fissura.readings.rejecting import MOST_LISTED
from fissura.readings.series import COLUMNS, completed
from fissura.store import keys
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import READINGS, TEXT, TIME
from fissura.store.writes import Progress, Reject, add_rejects, commit_rows

# Downloads in other units round differently.
_SAME = {"opening_mm": ("mm", 1e-4), "digits": ("digits", 0.01)}
_COMPARED = [*READINGS.key, *_SAME]
_SPANS = pa.schema({"structure": TEXT, "sensor": TEXT, "time_min": TIME, "time_max": TIME})
# Enough for a file that is never merged again, and few enough that other writers hardly wait.
_SLICES_A_COMMIT = 16


class StoredReadings(NamedTuple):
    added: int
    duplicates: int
    rejected: list[Reject]


@dataclass
class Tally:
    """`conflicts` counts the readings with another value, of which the first are `rejected`."""

    added: int = 0
    duplicates: int = 0
    conflicts: int = 0
    rejected: list[Reject] = field(default_factory=list)


class Sliced(Protocol):
    """Readings in slices, of which no two have the same sensor and time."""

    def __len__(self) -> int: ...
    def __getitem__(self, number: int, /) -> pa.Table: ...


def store_readings(
    home: Home,
    readings: pa.Table,
    progress: Progress = None,
    import_id: str | None = None,
    frontier: Frontier | None = None,
) -> StoredReadings:
    """Add the new readings, with `progress`, in one commit. The first value for a time stands."""
    for snapshot in attempts(home, READINGS):
        marks, stored = progress and progress(snapshot), Tally()
        if commit_rows(snapshot, _new(snapshot, [readings], import_id, stored, frontier), marks):
            break
    return StoredReadings(stored.added, stored.duplicates, stored.rejected)


def store_slices(home: Home, slices: Sliced, import_id: str) -> Iterator[Tally]:
    """As `store_readings`, in as many commits as it takes. After each, it gives the totals."""
    total, known, own_version = Tally(), None, None
    for start in range(0, len(slices), _SLICES_A_COMMIT):
        for snapshot in attempts(home, READINGS):
            # What this import has stored itself cannot hold these keys, so it is not searched.
            known = known if known and snapshot.version == own_version else snapshot
            stored = replace(total, rejected=[*total.rejected])
            some = (slices[n] for n in range(start, min(start + _SLICES_A_COMMIT, len(slices))))
            if commit_rows(snapshot, ahead(_new(known, some, import_id, stored))):
                break
        own_version = snapshot.version + (stored.added > total.added)
        yield (total := stored)


def count_conflicts(home: Home, slices: Sliced) -> tuple[int, int]:
    """How many of the readings' times are stored, and how many of those with another value."""
    snapshot, shared, differing = Snapshot(home, READINGS), 0, 0
    for readings in ahead(slices[n] for n in range(len(slices) if snapshot.parts else 0)):
        if len(stored := _stored(snapshot, readings)):
            compared = _compared(stored, readings, 0)
            shared, differing = shared + compared.shared, differing + compared.differing_from_stored
    return shared, differing


def _new(
    snapshot: Snapshot,
    slices: Iterable[pa.Table],
    import_id: str | None,
    stored: Tally,
    frontier: Frontier | None = None,
) -> Iterator[pa.Table]:
    """The new readings of each slice. The others are counted in `stored`, or rejected."""
    listed = len(stored.rejected)
    for readings in slices:
        most = MOST_LISTED - len(stored.rejected) if import_id else len(readings)
        compared = _compared(_stored(snapshot, readings, frontier), readings, most)
        new = completed(compared.new, COLUMNS)
        stored.added += len(new)
        stored.duplicates += len(readings) - len(new) - compared.differing
        stored.conflicts += compared.differing
        stored.rejected += compared.rejected
        yield new.append_column("import_id", pa.repeat(pa.scalar(import_id, TEXT), len(new)))
    add_rejects(snapshot.home, stored.rejected[listed:])


def _stored(snapshot: Snapshot, readings: pa.Table, frontier: Frontier | None = None) -> pa.Table:
    if not (snapshot.parts or frontier):
        return snapshot.read(_COMPARED)
    spans = readings.group_by(["structure", "sensor"]).aggregate([("time", "min"), ("time", "max")])
    spans = spans.cast(_SPANS)
    return snapshot.read(
        _COMPARED, during(frontier.narrowed(snapshot, spans) if frontier else spans)
    )


class _Compared(NamedTuple):
    """`new` is in order. `shared` readings have a time that is stored."""

    new: pa.Table
    shared: int
    differing: int
    differing_from_stored: int
    rejected: list[Reject]


def _compared(stored: pa.Table, readings: pa.Table, most_listed: int) -> _Compared:
    both = pa.concat_tables([stored, completed(readings, _COMPARED)]) if len(stored) else readings
    rows, firsts = keys.runs(both, READINGS.key)
    is_first = rows == firsts
    new = rows[is_first & (rows >= len(stored))] - len(stored)
    repeats, kept = rows[~is_first], firsts[~is_first]
    differs, rejects = np.zeros(len(repeats), bool), list[Reject]()
    for name in (name for name in _SAME if name in both.column_names):
        unit, within = _SAME[name]
        again, first = (both[name].take(own).to_numpy() for own in (repeats, kept))
        differs |= (own := np.abs(again - first) > within)
        listed = np.flatnonzero(own)[: most_listed - len(rejects)]
        rejects += [
            Reject(
                path=f"{row['structure']}/{row['sensor']} at {row['time'].isoformat()}",
                reason=f"reads {row[name]} {unit}, but {value} {unit} is stored for that time",
            )
            for row, value in zip(
                both.take(repeats[listed]).to_pylist(), first[listed].tolist(), strict=True
            )
        ]
    unmoved, shared = np.array_equal(new, np.arange(len(readings))), kept < len(stored)
    counts = int(shared.sum()), int(differs.sum()), int((differs & shared).sum())
    return _Compared(readings if unmoved else readings.take(new), *counts, rejects)
