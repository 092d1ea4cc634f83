"""Measuring stored photos, with Ray Data."""

from collections.abc import Iterable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fissura.store.home import Home
from fissura.widths import measuring
from fissura_jobs.tasks import run_tasks


def measure(home: Home, where: pc.Expression | None, ray_address: str | None) -> int:
    def execute(home: Home, tasks: list[measuring.Task]) -> Iterable[pa.Table]:
        return run_tasks(partial(measuring.run, home, threads=1), tasks, ray_address)

    return measuring.measure_pending(home, where, execute)
