"""Reading an archive's new files, and staging their features, on as many cores as there are."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fissura.errors import FissuraError
from fissura.executing import Executor
from fissura.media import storing
from fissura.media.archives import Entry, Reader, load
from fissura.media.extracting import Media, kind_of
from fissura.media.stamps import Hashes
from fissura.store.home import Home
from fissura.store.tables import FEATURES

_TASKS_A_CORE, _LEAST_TASK_BYTES = 4, 1 << 20


class Fetched(NamedTuple):
    """A file's hash, or why it cannot be read. `staged` is of its whole task."""

    sha256: str | FissuraError
    staged: storing.Staged | None = None


def fetch(
    home: Home, dataset: str, entries: Sequence[Entry], known: Hashes, execute: Executor
) -> Iterator[Fetched]:
    """One for each entry, in order. Files whose hash is `known` are not staged."""
    share = sum(entry.size for entry in entries) // (_TASKS_A_CORE * (os.cpu_count() or 1))
    most_bytes = min(max(share, _LEAST_TASK_BYTES), storing.PART_BYTES)
    batches = list(storing.batches(entries, lambda entry: entry.size, most_bytes))
    with Reader() as reader:
        tasks = ([reader.portable(entry) for entry in batch] for batch in batches)
        for hashes, staged in execute(partial(run, home, dataset, known), tasks, len(batches)):
            yield from (Fetched(sha256, staged) for sha256 in hashes)


def run(
    home: Home, dataset: str, known: Hashes, entries: Sequence[Entry]
) -> tuple[list[str | FissuraError], storing.Staged]:
    """Each file is read, hashed and decoded before the next, while it is in the cache."""
    hashes: dict[int, str | FissuraError] = {}
    kinds = [kind_of(entry.path) for entry in entries]

    def new(kind: str) -> Iterator[Media]:
        own = [number for number, its in enumerate(kinds) if its == kind]
        for number, entry in zip(own, load([entries[n] for n in own]), strict=True):
            if entry.problem:
                hashes[number] = FissuraError(entry.problem)
                continue
            hashes[number] = (media := Media.of(dataset, entry.spot)).sha256
            if media.sha256 not in known:
                yield media

    staged = storing.stage(home, {kind: new(kind) for kind in FEATURES})
    return [hashes[number] for number in range(len(entries))], staged
