"""Scoring the feature tables, with Ray Data."""

from collections.abc import Iterable
from functools import partial
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.errors import FissuraError
from fissura.media.datasets import dataset_files
from fissura.models import registry, scoring
from fissura.store.home import Home, HomeLike
from fissura_jobs import cluster

# Up to these many taps or tiles, ONNX Runtime's own threads finish before Ray would.
_SMALL = {"tap": 500_000, "photo": 10_000}


class Scored(TypedDict):
    scored: int


def score(
    *, dataset: str | None = None, ray_address: str | None = None, home: HomeLike = None
) -> Scored:
    """Give a finding to every tap and photo that has none from its serving model."""
    home = Home.at(home)
    if dataset is not None:
        dataset_files(home, dataset)
    if not registry.serving(home):
        raise FissuraError(
            "There is no model yet. Run `fissura train tap` or `fissura train photo`."
        )

    def execute(home: Home, tasks: list[scoring.Task]) -> Iterable[pa.Table]:
        load = sum(task.items / _SMALL[task.kind] for task in tasks)
        if not tasks or not cluster.should_run(ray_address, is_large=load > 1):
            return scoring.in_process(home, tasks)
        return cluster.map_tasks(partial(scoring.run, home, threads=1), tasks, ray_address)

    where = None if dataset is None else pc.field("dataset") == dataset
    scored = scoring.score_pending(home, where, execute)
    refresh(home)
    return {"scored": scored}
