"""Storing a batch of recordings and photos, from an archive or from a stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import pyarrow as pa

from fissura.media.extracting import Media, Outcome, extract
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.parts import Part, write_part
from fissura.store.tables import FEATURES, FILE_KEY, FILES, TEXT, Row
from fissura.store.writes import Progress, Reject, add_rejects, adopt, correct

T = TypeVar("T")
Key = tuple[str, str]
Rejecting = Callable[[Home, list[Reject]], None]

# Of the files that make one part of a feature table, which is also one core's task.
_PART_FILES, PART_BYTES = 1024, 24 << 20


class Item(NamedTuple):
    """A file, where it came from, and the columns of the `files` table that were stated for it."""

    kind: str
    key: Key
    source: str
    fields: Row


class Staged(NamedTuple):
    """Features that lie beside their tables, by kind. They count once they are committed."""

    parts: dict[str, Part]
    outcome: Outcome


@dataclass
class Stored:
    """`skipped` files were already known. `corrected` ones got another description."""

    files: int = 0
    skipped: int = 0
    corrected: int = 0
    rows: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FEATURES, 0))
    rejected: list[Reject] = field(default_factory=list)


def batches(
    files: Iterable[T], size_of: Callable[[T], int], most_bytes: int = PART_BYTES
) -> Iterator[list[T]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += size_of(file)
        if len(batch) == _PART_FILES or size >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def stage(home: Home, files: Mapping[str, Iterable[Media]]) -> Staged:
    """Extract and write the features of files, which are given by kind."""
    staged = Staged({}, Outcome())
    for kind, own in files.items():
        rows, outcome = extract(kind, own)
        staged.outcome.update(outcome)
        if len(rows):
            staged.parts[kind] = write_part(home, FEATURES[kind], rows)
    return staged


def store_media(
    home: Home, files: Sequence[tuple[Item, bytes]], progress: Progress, reject: Rejecting
) -> Stored:
    """Stage what is new in this process, and record all."""
    items = [item for item, _ in files]
    known = _known(home, items)
    staged = []
    for kind in FEATURES:
        new = (Media(*i.key, data) for i, data in files if i.kind == kind and i.key not in known)
        staged += [stage(home, {kind: some}) for some in batches(new, lambda one: len(one.data))]
    return record(home, items, staged, progress, reject)


def record(
    home: Home,
    items: Sequence[Item],
    staged: Sequence[Staged],
    progress: Progress = None,
    reject: Rejecting = add_rejects,
    import_id: str | None = None,
) -> Stored:
    """Add the files that are new and correct the descriptions of the rest.

    A file counts as stored once it has a row in `files`. That commit comes last and carries
    `progress`, so a run that stops halfway is simply done again.
    """
    outcome = Outcome()
    for one in staged:
        outcome.update(one.outcome)
    for kind, table in FEATURES.items():
        adopt(home, table, [one.parts[kind] for one in staged if kind in one.parts])

    result, changes, known = Stored(), [], _known(home, items)
    new = outcome.rows.keys() - known
    for kind, key, source, fields in items:
        if key in outcome.errors:
            result.rejected.append(Reject(path=source, reason=outcome.errors[key]))
            continue
        if key in new:
            new.remove(key)
            result.files += 1
            result.rows[kind] += outcome.rows[key]
            own = {
                "kind": kind,
                "path": source,
                "time": outcome.made_at.get(key),
                "simulated": False,
            }
            stated = own | {name: value for name, value in fields.items() if value is not None}
        else:
            result.skipped += 1
            # A blank time must not erase the one that came from the file's own metadata.
            stated = {name: value for name, value in fields.items() if value or name != "time"}
        if stated and (key in known or key in outcome.rows):  # Else it was withdrawn just now.
            changes.append({"dataset": key[0], "sha256": key[1], "import_id": import_id} | stated)
    reject(home, result.rejected)
    changed = correct(home, FILES, changes, progress)
    result.corrected = sum((row["dataset"], row["sha256"]) in known for row in changed)
    return result


def _known(home: Home, items: Sequence[Item]) -> set[Key]:
    columns = [pa.array([item.key[place] for item in items], TEXT) for place in (0, 1)]
    near = keys.near(pa.table(columns, FILE_KEY), FILE_KEY)
    stored = Snapshot(home, FILES).read(FILE_KEY, within=near)
    return set(zip(*stored.to_pydict().values(), strict=True))
