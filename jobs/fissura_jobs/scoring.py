"""Scoring the feature tables, with Ray Data."""

import logging
from typing import TypedDict

import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.errors import FissuraError
from fissura.media.datasets import dataset_files
from fissura.models import registry, scoring
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FEATURES
from fissura.widths.measuring import measure_pending
from fissura_jobs.tasks import Tasks

log = logging.getLogger(__name__)

_NO_TAP_MODEL = "There is no model yet for the taps. `fissura train tap` makes one."


class Scored(TypedDict):
    scored: int


def score(
    *, dataset: str | None = None, ray_address: str | None = None, home: HomeLike = None
) -> Scored:
    """Give a finding to every tap and photo that has none from its serving model.

    Photos that are not measured yet are measured too.
    """
    home = Home.at(home)
    if dataset is not None:
        dataset_files(home, dataset)
    stored = {kind for kind, table in FEATURES.items() if Snapshot(home, table).count()}
    if not stored:
        raise FissuraError("There are no taps or photos yet. Run `fissura ingest` first.")
    if waiting := stored - registry.serving(home).keys():
        if waiting == stored:
            raise FissuraError(_NO_TAP_MODEL)
        log.info(_NO_TAP_MODEL)

    execute = Tasks(home, ray_address)
    where = None if dataset is None else pc.field("dataset") == dataset
    measure_pending(home, where, execute)
    scored = scoring.score_pending(home, where, execute)
    refresh(home)
    return {"scored": scored}
