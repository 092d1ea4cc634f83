"""Reading an archive's new files, and staging their features, on as many cores as there are."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.executing import Executor
from fissura.media import storing
from fissura.media.archives import Entry, Reader, load
from fissura.media.extracting import Media, kind_of
from fissura.store.home import Home
from fissura.store.tables import TEXT

_TASKS_A_CORE, _LEAST_TASK_BYTES = 4, 1 << 20


class Fetched(NamedTuple):
    """A file's hash, or why it cannot be read. `staged` is of its whole task."""

    sha256: str | FissuraError
    staged: storing.Staged | None = None


def fetch(
    home: Home, dataset: str, entries: Sequence[Entry], known: pa.Array, execute: Executor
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
    home: Home, dataset: str, known: pa.Array, entries: Sequence[Entry]
) -> tuple[list[str | FissuraError], storing.Staged]:
    hashes: list[str | FissuraError] = []
    files = []
    for entry in load(entries):
        if entry.problem:
            hashes.append(FissuraError(entry.problem))
        else:
            files.append((str(kind_of(entry.path)), media := Media.of(dataset, entry.spot)))
            hashes.append(media.sha256)
    own = pa.array([media.sha256 for _, media in files], TEXT)
    stored = set(known.filter(pc.is_in(known, own)).to_pylist())
    return hashes, storing.stage(home, [file for file in files if file[1].sha256 not in stored])
