"""Running a job's tasks: with Ray Data or, when that would be slower, on this process's threads."""

import logging
import os
import pickle
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from fissura.errors import FissuraError
from fissura_jobs import cluster

T = TypeVar("T")
R = TypeVar("R")

# Starting Ray and its workers takes about ten seconds, which a shorter job cannot win back.
_WORTH_RAY_S = 30
_TRIAL_S = 2


def run_tasks(
    work: Callable[[T], R], tasks: Sequence[T], address: str | None, more_like_it: float = 0
) -> Iterator[R]:
    """The results, in any order. `more_like_it` is how many such calls the job has still to make.

    Ray is used if it is running or asked for, or once the job proves to be long.
    """
    if not cluster.is_wanted(address):
        tasks = yield from _on_threads(work, tasks, len(tasks) * (1 + more_like_it))
    if tasks:
        cluster.start(address)
        yield from _on_ray(work, tasks)


def _on_threads(
    work: Callable[[T], R], tasks: Sequence[T], expected: float
) -> Generator[R, None, list[T]]:
    """Returns the tasks that are left for Ray."""
    left, start = [], time.monotonic()
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with threadpool_limits(1):  # Each task has one core, as it does in a Ray worker.
            futures = [pool.submit(work, task) for task in tasks]
            for done, future in enumerate(futures, 1):
                if future.cancelled():
                    left.append(tasks[done - 1])
                    continue
                yield future.result()
                spent_s = time.monotonic() - start
                is_long = spent_s > _TRIAL_S and spent_s * (expected / done - 1) > _WORTH_RAY_S
                if is_long and cluster.has_extra():
                    pool.shutdown(wait=False, cancel_futures=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return left


def _on_ray(work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[R]:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)

    # Blocks hold task numbers only. The tasks wait in Ray's object store for their worker.
    stored = [ray.put(task) for task in tasks]

    def attempt(number: int) -> R | FissuraError | OSError:
        try:
            return work(ray.get(stored[number]))
        except (FissuraError, OSError) as error:  # Ray would bury the message in tracebacks.
            return error

    def run(block: Any) -> Any:
        return {"result": [pickle.dumps(attempt(number)) for number in block["id"]]}

    numbers = ray.data.range(len(tasks), override_num_blocks=len(tasks))
    for row in numbers.map_batches(run, batch_size=None).iter_rows():
        result = pickle.loads(row["result"])
        if isinstance(result, Exception):
            raise result
        yield result
