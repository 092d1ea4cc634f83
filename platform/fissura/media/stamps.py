"""Knowing a stored file again without reading it, by its place, size and times."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from fissura.media.archives import Entry
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILES, STAMPS, TEXT
from fissura.store.writes import add_new


def recall(home: Home, dataset: str, entries: Sequence[Entry]) -> tuple[list[str | None], pa.Array]:
    """Each entry's hash, if it is stored and has not changed; and the dataset's other hashes."""
    own = pc.field("dataset") == dataset
    stored = Snapshot(home, FILES).read(["sha256"], within=own)["sha256"].combine_chunks()
    stamped = Snapshot(home, STAMPS).read(["stamp", "sha256"], own)
    stamped = stamped.filter(pc.is_in(stamped["sha256"], stored))  # The others were withdrawn.
    match = pc.index_in(pa.array([entry.stamp for entry in entries], TEXT), stamped["stamp"])
    hashes = stamped["sha256"].take(match)
    return hashes.to_pylist(), stored.filter(pc.invert(pc.is_in(stored, hashes)))


def remember(home: Home, dataset: str, hashes: Iterable[tuple[str | None, str]]) -> None:
    """Takes each stamp with its file's hash."""
    rows = [{"dataset": dataset, "stamp": stamp, "sha256": one} for stamp, one in hashes if stamp]
    add_new(home, STAMPS, STAMPS.rows(rows))
