"""Archives into feature tables, with Ray Data."""

import logging
import os
from pathlib import Path

import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.media.descriptions import Options
from fissura.media.ingesting import Ingested, ingest_archive
from fissura.store import places
from fissura.store.home import Home, HomeLike
from fissura.widths.measuring import measure_pending
from fissura_jobs.tasks import Tasks

log = logging.getLogger(__name__)


def ingest(
    path: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    layout: str | None = None,
    structure: str | None = None,
    crack: str | None = None,
    label: str | None = None,
    mm_per_px: float | None = None,
    zone: str | None = None,
    date_order: str | None = None,
    dry_run: bool = False,
    ray_address: str | None = None,
    home: HomeLike = None,
) -> Ingested:
    """Store the recordings and photos of a folder, zip or tar, and measure the photos.

    `path` may be an s3:// address. `dataset` defaults to its name.
    """
    options = Options(layout, structure, crack, label, zone or "UTC", date_order, mm_per_px)
    home, archive = Home.at(home), places.at(path)
    execute = Tasks(home, ray_address, archive.absolute() if isinstance(archive, Path) else archive)
    result = ingest_archive(home, archive, dataset, options, execute, dry_run)
    if not dry_run and measure_pending(home, pc.field("dataset") == result["dataset"], execute):
        refresh(home)
    if result["files"]:
        log.info("`fissura score` judges the new files.")
    return result
