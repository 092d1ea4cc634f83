"""What Ray costs once it is up: ingesting against bare processes, and an epoch of Ray Train."""

import logging
import os
import shutil
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import loky
import numpy as np

import fissura_jobs
from benchmarks.speed import inputs
from benchmarks.speed.sides import heading, row
from fissura.media import archives, fetching, stamps, storing
from fissura.models.inputs import select
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FEATURES
from fissura_jobs import cluster
from fissura_jobs.training.plan import Data, Plan

_INGESTS = (("taps", 100_000), ("tiles", 30_000), ("12 MP", 200))
_TRAININGS = (("tap", "taps", 4000), ("photo", "tiles", 1000))
_EPOCHS = 6


def main(scratch: Path) -> None:
    ingests(scratch)
    epochs(scratch)
    cluster.stop()


def ingests(scratch: Path) -> None:
    """The bare processes read, hash, extract and write. They list nothing and commit nothing."""
    cluster.start("local")
    environment = {"OMP_NUM_THREADS": "1", **cluster.REUSED_MEMORY}
    heading("ingest, with Ray up", "Fissura", "bare processes", "share of their speed")
    with loky.ProcessPoolExecutor(os.cpu_count(), env=environment) as pool:
        for number, (what, count) in enumerate([("taps", 3000), *_INGESTS]):
            files = inputs.write(what, count, scratch / str(number) / "sound")
            inputs.settle()
            ours, bare = Home(files.with_name("ours")), Home(files.with_name("bare"))
            tasks = list(storing.batches(archives.list_entries(files), lambda entry: entry.size))
            work = partial(fetching.run, bare, "sound", stamps.Hashes())
            ours_s, _ = _timed(fissura_jobs.ingest, files, home=ours)
            bare_s, results = _timed(lambda *given: list(pool.map(*given)), work, tasks)
            staged = sum(part.rows for _, one in results for part in one.parts.values())
            assert staged == sum(Snapshot(ours, table).count() for table in FEATURES.values())
            shutil.rmtree(files.parent)
            if number:  # The first starts both sides' workers.
                row(
                    f"{count:,} {what}",
                    f"{ours_s:.1f} s",
                    f"{bare_s:.1f} s",
                    f"{bare_s / ours_s:.0%}",
                )


def epochs(scratch: Path) -> None:
    """Without augmentation, so that an epoch's tensors can be made beforehand."""
    cluster.start("local")
    heading("an epoch", "Ray Train", "tensors in memory", "share of their speed")
    for kind, what, count in _TRAININGS:
        home, files = Home(scratch / f"{kind}-home"), scratch / kind
        for number, label in enumerate(("sound", "cracked")):
            inputs.write(what, count // 2, files / label, first=number * count)
        fissura_jobs.ingest(files, home=home)
        options = {"epochs": _EPOCHS, "augment": "none"}
        ours_s = _epoch_on_ray_s(kind, home, options)
        with loky.ProcessPoolExecutor(1, env=cluster.REUSED_MEMORY) as pool:
            bare_s = pool.submit(_epoch_in_memory_s, kind, home, options).result()
        row(f"{count:,} {what}", f"{ours_s:.2f} s", f"{bare_s:.2f} s", f"{bare_s / ours_s:.0%}")


def _epoch_on_ray_s(kind: str, home: Home, options: dict[str, Any]) -> float:
    """From the times at which the worker wrote its progress."""
    ends = []

    class Watcher(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            ends.extend(file.stat().st_mtime for file in home.runs.glob("*/epochs.json"))

    logger = logging.getLogger("fissura_jobs.training.progress")
    logger.setLevel(logging.INFO)
    logger.addHandler(watcher := Watcher())
    fissura_jobs.train(kind, dataset=kind, home=home, **options)
    logger.removeHandler(watcher)
    return _usual_gap(ends)


def _epoch_in_memory_s(kind: str, home: Home, options: dict[str, Any]) -> float:
    import torch

    from fissura_jobs.networks.building import build
    from fissura_jobs.training import learning
    from fissura_jobs.training.examples import Batch
    from fissura_jobs.training.loop import fit

    plan = Plan.make(Data.read(home, kind, kind), options, 0)
    lesson = learning.make_lesson(plan, plan.read(plan.split.seen))
    whole = lesson.examples.batch(np.arange(len(lesson.folds)), None, None)

    class InMemory:
        def batch(self, rows: Any, *_: Any) -> Batch:
            cells = None if whole.cells is None else whole.cells[rows]
            return Batch(select(whole.inputs, rows), whole.classes[rows], cells)

    torch.set_num_threads(1 if kind == "tap" else os.cpu_count())
    network, lesson = build(plan.recipe, 2), replace(lesson, examples=InMemory())
    mixed = learning.uses_mixed_precision(plan, gpu=False)
    run = fit(network, lesson, plan.recipe, 0, torch.device("cpu"), mixed_precision=mixed)
    return _usual_gap([time.time() for _ in run])


def _usual_gap(ends: list[float]) -> float:
    """The last epoch also settles batch norm and exports the network."""
    return statistics.median(end - start for start, end in pairwise(ends[:-1]))


def _timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result
