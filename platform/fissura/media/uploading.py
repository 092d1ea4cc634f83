"""Recordings and photos that come from the dashboard, stored and judged in its own process."""

from collections.abc import Sequence

import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import checked_id
from fissura.executing import in_turn
from fissura.media.archives import Upload
from fissura.media.descriptions import Options
from fissura.media.ingesting import Ingested, ingest_archive
from fissura.models.scoring import score_pending
from fissura.store.home import Home
from fissura.widths.measuring import measure_pending


def ingest_uploads(
    home: Home, uploads: Sequence[Upload], dataset: str, options: Options, dry_run: bool = False
) -> Ingested:
    """As `ingest` and then `score`, for files, archives and a manifest that are in memory."""
    dataset = checked_id("dataset", dataset)
    result = ingest_archive(home, uploads, dataset, options, in_turn, dry_run)
    if not dry_run:
        judge_pending(home, pc.field("dataset") == dataset)
    return result


def judge_pending(home: Home, where: pc.Expression | None = None) -> int:
    """Measure and score what is waiting for that, and count the new findings."""
    measure_pending(home, where)
    scored = score_pending(home, where)
    refresh(home)
    return scored
