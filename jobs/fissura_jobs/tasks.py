"""Running a job's tasks: with Ray Data or, when that would be slower, on this process's threads."""

import logging
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from fissura.errors import FissuraError
from fissura.store.home import Home
from fissura.store.places import Place
from fissura_jobs import cluster, preflight

T = TypeVar("T")
R = TypeVar("R")

# What it costs to start Ray and its workers.
_RAY_START_S = 10
_TRIAL_S = 2
_ROUND_BYTES = 256 << 20
_RETRIES = 5


@dataclass(frozen=True)
class Tasks:
    """An executor. It uses Ray if that is running or asked for, or once it would save time."""

    home: Home
    ray_address: str | None
    archive: Place | None = None

    def __call__(self, work: Callable[[T], R], tasks: Iterable[T], count: int) -> Iterator[R]:
        waiting, early, turn = enumerate(tasks), {}, 0
        here = () if cluster.is_wanted(self.ray_address) else _on_threads(work, waiting, count)
        for number, result in chain(here, self._on_ray(work, waiting)):
            early[number] = result
            while turn in early:
                yield early.pop(turn)
                turn += 1

    def _on_ray(
        self, work: Callable[[T], R], waiting: Iterator[tuple[int, T]]
    ) -> Iterator[tuple[int, R]]:
        if tasks := _next_round(waiting):
            preflight.start(self.ray_address, self.home, self.archive)
        while tasks:
            yield from _round_on_ray(work, tasks)
            tasks = _next_round(waiting)


def _on_threads(
    work: Callable[[T], R], waiting: Iterator[tuple[int, T]], count: int
) -> Iterator[tuple[int, R]]:
    """It leaves tasks `waiting` if Python's lock keeps so many cores idle that Ray is quicker."""

    def do_next() -> tuple[int, R]:
        with taking:
            number, task = next(waiting)
        return number, work(task)

    cores, taking = os.cpu_count() or 1, threading.Lock()
    started, used = time.monotonic(), time.process_time()
    may_move, pool = cluster.has_extra(), ThreadPoolExecutor(cores)
    try:
        with threadpool_limits(1):  # Each task has one core, as it does in a Ray worker.
            futures = [pool.submit(do_next) for _ in range(count)][::-1]
            while futures:
                if (future := futures.pop()).cancelled():
                    continue
                yield future.result()
                spent_s = time.monotonic() - started
                idle_s = spent_s - (time.process_time() - used) / cores
                left = len(futures) / (count - len(futures))
                if may_move and spent_s > _TRIAL_S and idle_s * left > _RAY_START_S:
                    may_move = False
                    cluster.start()  # The threads go on meanwhile.
                    for unstarted in futures:
                        unstarted.cancel()
    finally:
        pool.shutdown(cancel_futures=True)


def _next_round(waiting: Iterator[tuple[int, T]]) -> dict[int, bytes]:
    """Most tasks only say where their work is. Those that carry it must not all be in memory."""
    tasks, size = {}, 0
    for number, task in waiting:
        tasks[number] = pickle.dumps(task)
        if (size := size + len(tasks[number])) >= _ROUND_BYTES:
            break
    return tasks


def _round_on_ray(work: Callable[[T], R], tasks: dict[int, bytes]) -> Iterator[tuple[int, R]]:
    """The tasks of a worker or a node that dies are done again. Only their results are used."""
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)

    # Blocks hold task numbers only. The tasks wait in Ray's object store for their worker.
    shared, stored = ray.put(work), [(number, ray.put(task)) for number, task in tasks.items()]

    def attempt(place: int) -> tuple[int, R] | FissuraError | OSError:
        number, task = stored[place]
        try:
            return number, ray.get(shared)(pickle.loads(ray.get(task)))
        except (FissuraError, OSError) as error:  # Ray would bury the message in tracebacks.
            return error

    def run(block: Any) -> Any:
        return {"result": [pickle.dumps(attempt(place)) for place in block["id"]]}

    places = ray.data.range(len(tasks), override_num_blocks=len(tasks))
    results: Any = places.map_batches(run, batch_size=None, max_retries=_RETRIES)
    try:
        for block in results.iter_batches(batch_size=None, batch_format="pyarrow"):
            for result in map(pickle.loads, block["result"].to_pylist()):
                if isinstance(result, Exception):
                    raise result
                yield result
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError) as error:
        raise FissuraError(
            f"A task's worker died {_RETRIES + 1} times, perhaps for want of memory. What was "
            "committed is kept, and the same command goes on from there."
        ) from error
