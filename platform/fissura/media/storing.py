"""Storing a batch of recordings and photos, from an archive or from a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fissura.media.extracting import Media, Outcome, extract
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.parts import Part, write_part
from fissura.store.tables import FEATURES, FILE_KEY, FILES, Row
from fissura.store.writes import Progress, Reject, add_rejects, adopt, correct

_TASK_FILES = 1024
_TASK_BYTES = 8 << 20


class Item(NamedTuple):
    """A file, where it came from, and the columns of the `files` table that were stated for it."""

    kind: str
    media: Media
    source: str
    fields: Row


class Task(NamedTuple):
    """Work for one core."""

    kind: str
    batch: list[Media]


class Staged(NamedTuple):
    kind: str
    part: Part | None
    outcome: Outcome


Executor = Callable[[Home, list[Task]], Iterable[Staged]]


@dataclass
class Stored:
    """`skipped` files were already known. `corrected` ones got another description."""

    files: int = 0
    skipped: int = 0
    corrected: int = 0
    rows: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FEATURES, 0))
    rejected: list[Reject] = field(default_factory=list)


def stage(home: Home, task: Task) -> Staged:
    """Extract features and write them beside the table. They count once they are committed."""
    rows, outcome = extract(task.kind, task.batch)
    part = write_part(home, FEATURES[task.kind], rows) if len(rows) else None
    return Staged(task.kind, part, outcome)


def in_process(home: Home, tasks: list[Task]) -> Iterable[Staged]:
    return (stage(home, task) for task in tasks)


def store_media(
    home: Home,
    items: Sequence[Item],
    execute: Executor = in_process,
    progress: Progress = None,
    reject: Callable[[Home, list[Reject]], None] = add_rejects,
    import_id: str | None = None,
) -> Stored:
    """Add the files that are new and correct the descriptions of the rest.

    A file counts as stored once it has a row in `files`. That commit comes last and carries
    `progress`, so a run that stops halfway is simply done again.
    """
    offered = FILES.rows([dict(zip(FILE_KEY, item.media.key, strict=True)) for item in items])
    stored = Snapshot(home, FILES).read(FILE_KEY, within=keys.near(offered, FILE_KEY))
    known = set(zip(*stored.to_pydict().values(), strict=True))
    new = {item.media.key: item for item in items if item.media.key not in known}

    staged = list(execute(home, list(_tasks(list(new.values()))))) if new else []
    outcome = Outcome()
    for one in staged:
        outcome.update(one.outcome)
    for kind, table in FEATURES.items():
        adopt(home, table, [one.part for one in staged if one.kind == kind and one.part])

    result, changes = Stored(), []
    for item in items:
        key = item.media.key
        change = dict(zip(FILE_KEY, key, strict=True)) | {"import_id": import_id}
        if key in outcome.errors:
            result.rejected.append(Reject(path=item.source, reason=outcome.errors[key]))
        elif new.pop(key, None):
            result.files += 1
            result.rows[item.kind] += outcome.rows[key]
            own = {"kind": item.kind, "path": item.source, "time": outcome.made_at.get(key)}
            stated = {name: value for name, value in item.fields.items() if value is not None}
            changes.append(change | own | {"simulated": False} | stated)
        else:
            result.skipped += 1
            # A blank time must not erase the one that came from the file's own metadata.
            changes.append(change | {k: v for k, v in item.fields.items() if v or k != "time"})
    reject(home, result.rejected)
    changed = correct(home, FILES, changes, progress)
    result.corrected = sum((row["dataset"], row["sha256"]) in known for row in changed)
    return result


def _tasks(items: Sequence[Item]) -> Iterator[Task]:
    for kind in FEATURES:
        batch: list[Media] = []
        size = 0
        for item in (item for item in items if item.kind == kind):
            batch.append(item.media)
            size += len(item.media.data)
            if len(batch) == _TASK_FILES or size >= _TASK_BYTES:
                yield Task(kind, batch)
                batch, size = [], 0
        if batch:
            yield Task(kind, batch)
