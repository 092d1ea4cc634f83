"""The ways to add rows. Each is one commit, and changes nothing when repeated."""

import itertools
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TypedDict, TypeVar

import numpy as np
import pyarrow as pa

from fissura.store import keys, merging
from fissura.store.actors import actor
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.parts import Part, open_parts, write_part
from fissura.store.tables import REJECTS, STAMP, Row, Table

Marks = Mapping[str, int] | None
# The marks to commit on a snapshot. It raises if its writer may no longer write there.
Progress = Callable[[Snapshot], Marks] | None

T = TypeVar("T")

_COMMIT_EVERY_S, _WORK_PER_COMMIT, _MOST_WAITING = 5, 10, 20_000


class Reject(TypedDict):
    path: str
    reason: str


def commit_rows(
    snapshot: Snapshot, rows: pa.Table | Iterable[pa.Table], marks: Marks = None
) -> bool:
    """Stamp `rows` with who and when, and commit them. False if the snapshot is out of date."""
    pieces = filter(len, [rows] if isinstance(rows, pa.Table) else rows)
    if (first := next(pieces, None)) is None:
        return snapshot.commit([], marks)
    if not snapshot.is_latest():
        return False
    stamp = (snapshot.version + 1, datetime.now(UTC), actor())

    def stamped(piece: pa.Table) -> pa.Table:
        for (name, kind), value in zip(STAMP.items(), stamp, strict=True):
            piece = piece.append_column(name, pa.repeat(pa.scalar(value, kind), len(piece)))
        return piece

    every = map(stamped, itertools.chain([first], pieces))
    return snapshot.commit([write_part(snapshot.home, snapshot.table, every)], marks)


def add_new(home: Home, table: Table, rows: pa.Table) -> int:
    """Add the rows whose key is not stored yet, and count them."""
    if not len(rows):
        return 0
    rows = keys.firsts(rows, table.key)
    for snapshot in attempts(home, table):
        stored = snapshot.read(table.key, within=keys.near(rows, table.key))
        new = keys.unknown(rows, stored, table.key)
        if commit_rows(snapshot, new):
            break
    return len(new)


def spells(results: Iterable[T]) -> Iterator[list[T]]:
    """A few seconds' results at a time: few commits, and little to do again after a crash.

    A commit looks through the stored keys. So that a large table does not slow a job down, the
    spells grow with the time that their commits take.
    """
    waiting: list[T] = []
    length_s, due = float(_COMMIT_EVERY_S), 0.0
    for result in results:
        now = time.monotonic()
        due = due if waiting else now + length_s
        waiting.append(result)
        if now >= due or len(waiting) == _MOST_WAITING:
            yield waiting
            waiting = []
            length_s = max(_COMMIT_EVERY_S, _WORK_PER_COMMIT * (time.monotonic() - now))
    if waiting:
        yield waiting


def add_as_they_come(home: Home, table: Table, results: Iterable[pa.Table]) -> int:
    return sum(add_new(home, table, pa.concat_tables(some)) for some in spells(results))


def correct(
    home: Home, table: Table, changes: Sequence[Row], progress: Progress = None
) -> list[Row]:
    """Lay each change over the latest row of its key. Columns that it omits keep their value.

    Returns the rows that differed, which are the ones added.
    """
    if not changes and not progress:
        return []
    key_of, blank = operator.itemgetter(*table.key), dict.fromkeys(table.columns)
    key_schema = pa.schema({name: table.columns[name] for name in table.key})
    near = keys.near(pa.Table.from_pylist(changes, key_schema), table.key)
    for snapshot in attempts(home, table):
        stored = snapshot.read(list(table.columns), within=near)
        before = {key_of(row): row for row in stored.to_pylist()}
        after = dict(before)
        for change in changes:
            key = key_of(change)
            after[key] = after.get(key, blank) | change
        changed = [row for key, row in after.items() if _differs(row, before.get(key))]
        if commit_rows(snapshot, table.rows(changed), progress and progress(snapshot)):
            break
    return changed


def _differs(row: Row, before: Row | None) -> bool:
    """Another import that says the same changes nothing."""
    return before is None or any(row[name] != before[name] for name in row if name != "import_id")


def adopt(home: Home, table: Table, parts: Sequence[Part]) -> None:
    """Commit files that workers wrote, less the rows of copies and those that are stored."""
    if not parts:
        return
    offered = keys.numbered(open_parts(home, table, parts).to_table(list(table.key)), table.key)
    firsts, ends = keys.firsts(offered, table.key), np.cumsum([part.rows for part in parts])
    for snapshot in attempts(home, table):
        stored = snapshot.read(table.key, keys.near(firsts, table.key))
        is_new = np.zeros(len(offered), bool)
        is_new[keys.unknown(firsts, stored, table.key)["row"].to_numpy()] = True
        new = [
            part
            if own.all()
            else write_part(home, table, open_parts(home, table, [part]).to_table().filter(own))
            for part, own in zip(parts, np.split(is_new, ends[:-1]), strict=True)
            if own.any()
        ]
        if snapshot.commit(new):
            break
    merging.sweep(home, table)  # Of what workers wrote for a run that was killed.


def add_rejects(home: Home, rejects: Sequence[Reject]) -> None:
    """Record what could not be read."""
    rows = [{"source": r["path"], "reason": r["reason"], "topic_id": ""} for r in rejects]
    add_new(home, REJECTS, REJECTS.rows(rows))
