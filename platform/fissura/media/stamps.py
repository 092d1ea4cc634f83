"""Knowing a stored file again without reading it, by its place, size and times."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.media.archives import Entry
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILES, STAMPS, TEXT, Row
from fissura.store.writes import add_new


class Hashes:
    """A set that is small, and quick to send to a worker."""

    def __init__(self, hashes: Sequence[str] = ()) -> None:
        self._sorted = np.sort(np.array(hashes, "S64"))

    def __contains__(self, sha256: str) -> bool:
        place = self._sorted.searchsorted(wanted := sha256.encode())
        return bool(place < len(self._sorted) and self._sorted[place] == wanted)


class Recalled(NamedTuple):
    """`hashes` has one for each entry, or None if it is new or has changed.

    `is_settled` says of each that what is stated of it now is stored too. `others` are the hashes
    of the dataset's other files.
    """

    hashes: list[str | None]
    is_settled: list[bool]
    others: Hashes


def recall(home: Home, dataset: str, described: Sequence[tuple[Entry, Row]]) -> Recalled:
    own, names = (
        pc.field("dataset") == dataset,
        {name for _, fields in described for name in fields},
    )
    stored = Snapshot(home, FILES).read(["sha256", *names], within=own).combine_chunks()
    stamped = Snapshot(home, STAMPS).read(["stamp", "sha256"], own)
    match = pc.index_in(pa.array([entry.stamp for entry, _ in described], TEXT), stamped["stamp"])
    # A file that was withdrawn has a stamp, but no row.
    rows = stored.take(pc.index_in(stamped["sha256"].take(match), stored["sha256"]))
    is_settled = rows["sha256"].is_valid().to_numpy(zero_copy_only=False).copy()
    for name in names:
        stated = pa.array([fields.get(name) for _, fields in described], FILES.columns[name])
        is_same = pc.coalesce(
            pc.equal(stated, rows[name]), pc.and_(stated.is_null(), rows[name].is_null())
        )
        is_settled &= is_same.to_numpy(zero_copy_only=False)
    others = stored["sha256"].filter(pc.invert(pc.is_in(stored["sha256"], rows["sha256"])))
    return Recalled(rows["sha256"].to_pylist(), is_settled.tolist(), Hashes(others.to_pylist()))


def remember(home: Home, dataset: str, hashes: Iterable[tuple[str | None, str]]) -> None:
    """Takes each stamp with its file's hash."""
    rows = [{"dataset": dataset, "stamp": stamp, "sha256": one} for stamp, one in hashes if stamp]
    add_new(home, STAMPS, STAMPS.rows(rows))
