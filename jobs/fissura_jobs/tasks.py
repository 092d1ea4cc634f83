"""Where a job's tasks run: with Ray Data, unless the job is too short to be worth its start."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from typing import TypeVar

from fissura.errors import FissuraError
from fissura.store.home import Home
from fissura.store.places import Place
from fissura_jobs import cluster, preflight
from fissura_jobs.cores import Cores

T = TypeVar("T")
R = TypeVar("R")

_WORTH_PROCESSES_S = 1.5  # They take about a second to start.
_TRIAL_S = 0.7


@dataclass(frozen=True)
class Tasks:
    """An executor. If Ray is neither running nor asked for, it times the first tasks on threads."""

    home: Home
    ray_address: str | None
    archive: Place | None = None

    def __call__(self, work: Callable[[T], R], tasks: Iterable[T], count: int) -> Iterator[R]:
        waiting = iter(tasks)
        is_wanted = count and cluster.is_wanted(self.ray_address)
        if is_wanted or (yield from _while_short(work, waiting, count)):
            preflight.start(self.ray_address, self.home, self.archive)
            from fissura_jobs import on_ray  # Ray reads its settings on import.

            yield from on_ray.run(work, waiting)


def _while_short(
    work: Callable[[T], R], waiting: Iterator[T], count: int
) -> Generator[R, None, bool]:
    """Returns whether it left the tasks that are still `waiting` to Ray."""
    started, used = time.monotonic(), os.times().user
    is_trial, is_long = True, False
    with Cores(work) as cores:
        taken = iter(lambda: None if is_long else next(waiting, None), None)
        for done, result in enumerate(_in_order(cores, taken), 1):
            spent_s = time.monotonic() - started
            if is_trial and spent_s > _TRIAL_S and done > cores.count:
                # Small files keep the threads waiting for Python's lock. Large ones do not.
                busy_s = (os.times().user - used) / cores.count
                idle_s, left = spent_s - busy_s, (count - done - cores.ahead) / done
                if busy_s * left > cluster.WORTH_STARTING_S and cluster.has_extra():
                    is_trial, is_long = False, True
                elif idle_s * left > _WORTH_PROCESSES_S and idle_s > spent_s / 4:
                    is_trial = False
                    cores.add_processes()
            yield result
    return is_long


def _in_order(cores: Cores[T, R], tasks: Iterator[T]) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    try:
        for task in tasks:
            running.append(cores.submit(task))
            if len(running) > cores.ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor as error:
        raise FissuraError(
            "A worker process died, perhaps for want of memory. What was committed is kept, and "
            "the same command goes on from there."
        ) from error
