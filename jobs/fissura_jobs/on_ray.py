"""Running tasks with Ray Data."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import pyarrow as pa
import ray.data

from fissura.errors import FissuraError

T = TypeVar("T")
R = TypeVar("R")

_ROUND_BYTES = 256 << 20
_BLOCKS_A_CORE, _MOST_TASKS_A_BLOCK = 6, 24
_RETRIES = 5


def run(work: Callable[[T], R], waiting: Iterator[T]) -> Iterator[R]:
    """The tasks of a worker or a node that dies are done again. One result of each is used."""
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        while tasks := _next_round(waiting):
            yield from _run_round(work, tasks)
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError) as error:
        raise FissuraError(
            f"A task's worker died {_RETRIES + 1} times, perhaps for want of memory. What was "
            "committed is kept, and the same command goes on from there."
        ) from error


def _next_round(waiting: Iterator[T]) -> list[bytes]:
    """Most tasks only say where their work is. Those that carry it must not all be in memory."""
    tasks, size = [], 0
    for task in waiting:
        tasks.append(pickle.dumps(task))
        if (size := size + len(tasks[-1])) >= _ROUND_BYTES:
            break
    return tasks


def _run_round(work: Callable[[T], R], tasks: list[bytes]) -> Iterator[R]:
    shared = ray.put(work)

    def attempt(task: bytes) -> R | FissuraError | OSError:
        try:
            return ray.get(shared)(pickle.loads(task))
        except (FissuraError, OSError) as error:  # Ray would bury the message in tracebacks.
            return error

    def run_block(block: pa.Table) -> pa.Table:
        return pa.table({"result": [pickle.dumps(attempt(t)) for t in block["item"].to_pylist()]})

    # A core idles for a tenth of a second between blocks, and at the end until the last is done.
    cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
    blocks = max(min(len(tasks), _BLOCKS_A_CORE * cores), len(tasks) // _MOST_TASKS_A_BLOCK)
    dataset: Any = ray.data.from_items(tasks, override_num_blocks=blocks)
    dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
    dataset.context.execution_options.preserve_order = True
    with warnings.catch_warnings(action="ignore"):  # Without the limit, Ray would try for ever.
        results = dataset.map_batches(run_block, batch_format="pyarrow", max_retries=_RETRIES)
    for block in results.iter_batches(batch_size=None, batch_format="pyarrow"):
        for result in map(pickle.loads, block["result"].to_pylist()):
            if isinstance(result, Exception):
                raise result
            yield result
