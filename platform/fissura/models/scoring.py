"""Giving stored taps and photos a finding from their serving model."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fissura.executing import Executor, in_turn, threads_of
from fissura.models import inputs, registry, shipped
from fissura.models.shipped.checked import with_surveyed
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.parts import Part, open_parts
from fissura.store.tables import FEATURES, FILE_KEY, FILES, FINDINGS
from fissura.store.writes import add_as_they_come


class Task(NamedTuple):
    """The files of one part of a feature table that lack a finding."""

    kind: str
    model: str
    part: Part
    files: pa.Table


def _run(home: Home, threads: int, task: Task) -> pa.Table:
    rows = open_parts(home, FEATURES[task.kind], [task.part]).to_table(inputs.COLUMNS[task.kind])
    rows = rows.filter(pc.is_valid(keys.positions(rows, task.files, FILE_KEY)))
    if task.model == shipped.PHOTO:
        rows = with_surveyed(home, rows)
    return registry.load(home, task.model, threads).findings(rows)


def score_pending(
    home: Home, where: pc.Expression | None = None, execute: Executor = in_turn
) -> int:
    """Score what has no finding from its serving model, and count the findings.

    `where` selects files by their dataset or hash.
    """
    tasks = [
        t
        for kind, model in registry.serving(home).items()
        for t in _tasks(home, kind, model, where)
    ]
    return add_as_they_come(
        home, FINDINGS, execute(partial(_run, home, threads_of(execute)), tasks, len(tasks))
    )


def _tasks(home: Home, kind: str, model: str, where: pc.Expression | None) -> Iterable[Task]:
    files = Snapshot(home, FILES).read(FILE_KEY, pc.field("kind") == kind, within=where)
    if not len(files):
        return
    of_model = pc.field("model") == model
    done = Snapshot(home, FINDINGS).read(FILE_KEY, of_model if where is None else of_model & where)
    files = keys.unknown(files, done, FILE_KEY)
    for part, rows in views.parts_holding(home, FEATURES[kind], files):
        yield Task(kind, model, part, rows)
