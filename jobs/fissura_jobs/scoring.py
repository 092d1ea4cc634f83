"""Scoring the feature tables, with Ray Data."""

import logging
from collections.abc import Iterable
from functools import partial
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.media.datasets import dataset_files
from fissura.models import registry, scoring
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import TAPS
from fissura_jobs.tasks import run_tasks

log = logging.getLogger(__name__)


class Scored(TypedDict):
    scored: int


def score(
    *, dataset: str | None = None, ray_address: str | None = None, home: HomeLike = None
) -> Scored:
    """Give a finding to every tap and photo that has none from its serving model."""
    home = Home.at(home)
    if dataset is not None:
        dataset_files(home, dataset)
    if "tap" not in registry.serving(home) and Snapshot(home, TAPS).count():
        log.info("The taps wait for a tap model. `fissura train tap` makes one.")

    def execute(home: Home, tasks: list[scoring.Task]) -> Iterable[pa.Table]:
        return run_tasks(partial(scoring.run, home, threads=1), tasks, ray_address)

    where = None if dataset is None else pc.field("dataset") == dataset
    scored = scoring.score_pending(home, where, execute)
    refresh(home)
    return {"scored": scored}
