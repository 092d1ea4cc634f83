"""Archives into feature tables, with Ray Data."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from fissura.media import storing
from fissura.media.descriptions import Options
from fissura.media.ingesting import Ingested, ingest_archive
from fissura.store.home import Home, HomeLike
from fissura_jobs import cluster

# One core gets through this much in less time than Ray takes to start.
_SMALL_BYTES = 96 << 20


def ingest(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    layout: str | None = None,
    structure: str | None = None,
    crack: str | None = None,
    label: str | None = None,
    zone: str = "UTC",
    date_order: str | None = None,
    dry_run: bool = False,
    ray_address: str | None = None,
    home: HomeLike = None,
) -> Ingested:
    """Store the recordings and photos of a folder, zip or tar. `dataset` defaults to its name."""

    def execute(home: Home, tasks: list[storing.Task]) -> Iterable[storing.Staged]:
        size = sum(len(media.data) for task in tasks for media in task.batch)
        if not cluster.should_run(ray_address, is_large=size > _SMALL_BYTES):
            return storing.in_process(home, tasks)
        return cluster.map_tasks(partial(storing.stage, home), tasks, ray_address)

    options = Options(layout, structure, crack, label, zone, date_order)
    return ingest_archive(Home.at(home), Path(path), dataset, options, execute, dry_run)
