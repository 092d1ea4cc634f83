"""Archives into feature tables, with Ray Data."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.media import storing
from fissura.media.descriptions import Options
from fissura.media.ingesting import Ingested, ingest_archive
from fissura.store.home import Home, HomeLike
from fissura_jobs.measuring import measure
from fissura_jobs.tasks import run_tasks


def ingest(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    layout: str | None = None,
    structure: str | None = None,
    crack: str | None = None,
    label: str | None = None,
    mm_per_px: float | None = None,
    zone: str = "UTC",
    date_order: str | None = None,
    dry_run: bool = False,
    ray_address: str | None = None,
    home: HomeLike = None,
) -> Ingested:
    """Store the recordings and photos of a folder, zip or tar, and measure the photos.

    `dataset` defaults to its name.
    """

    def execute(
        home: Home, tasks: list[storing.Task], chunks_left: float
    ) -> Iterable[storing.Staged]:
        return run_tasks(partial(storing.stage, home), tasks, ray_address, chunks_left)

    options = Options(layout, structure, crack, label, zone, date_order, mm_per_px)
    home = Home.at(home)
    result = ingest_archive(home, Path(path), dataset, options, execute, dry_run)
    if not dry_run and measure(home, pc.field("dataset") == result["dataset"], ray_address):
        refresh(home)
    return result
