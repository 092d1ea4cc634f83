"""Where a job's tasks run: with Ray Data, unless the job is too short to be worth its start."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, TypeVar

from threadpoolctl import threadpool_limits

from fissura.errors import FissuraError
from fissura.store.home import Home
from fissura.store.places import Place
from fissura_jobs import cluster, preflight

T = TypeVar("T")
R = TypeVar("R")
Better = Literal["processes", "ray"] | None

_WORTH_PROCESSES_S = 1.5  # They take about a second to start.
_TRIAL_S = 0.7
_LONG_TASKS_A_CORE = 50
_SPARE_TASKS = 8  # For the cores to go on with during a commit.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Tasks:
    """An executor. If Ray is neither running nor asked for, it times the first tasks on threads."""

    home: Home
    ray_address: str | None
    archive: Place | None = None

    def __call__(self, work: Callable[[T], R], tasks: Iterable[T], count: int) -> Iterator[R]:
        waiting = iter(tasks)
        better: Better = "ray"
        if not count or not cluster.is_wanted(self.ray_address):
            better = yield from _on_threads(work, waiting, count)
        if better == "processes":
            yield from _on_processes(work, waiting, count)
        elif better == "ray":
            preflight.start(self.ray_address, self.home, self.archive)
            from fissura_jobs import on_ray  # Ray reads its settings on import.

            yield from on_ray.run(work, waiting)


def _on_threads(
    work: Callable[[T], R], waiting: Iterator[T], count: int
) -> Generator[R, None, Better]:
    """Returns where the tasks that are still `waiting` should run."""
    cores, started, used = os.cpu_count() or 1, time.monotonic(), os.times().user
    better: Better = None
    taken = iter(lambda: None if better else next(waiting, None), None)
    with threadpool_limits(1):  # Each task has one core, as it does in a Ray worker.
        for done, result in enumerate(_on(ThreadPoolExecutor(cores), work, taken, cores + 1), 1):
            spent_s = time.monotonic() - started
            # Small files keep the threads waiting for Python's lock. Large ones do not.
            idle_s = spent_s - (os.times().user - used) / cores
            left = (count - done - cores - 1) / done if spent_s > _TRIAL_S and not better else 0
            if spent_s * left > cluster.WORTH_STARTING_S and done > cores and cluster.has_extra():
                better = "ray"
            elif idle_s * left > _WORTH_PROCESSES_S and idle_s > spent_s / 4 and done > cores:
                better = "processes"
            yield result
    return better


def _on_processes(work: Callable[[T], R], waiting: Iterator[T], count: int) -> Iterator[R]:
    import loky  # Unlike Python's own pools, it does not run the user's script again.

    def follow(driver: int) -> None:
        """A worker leaves Ctrl-C to the driver, and ends if that is killed."""

        def end_with_it() -> None:
            while os.getppid() == driver:
                time.sleep(0.5)
            os._exit(1)

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=end_with_it, daemon=True).start()

    cores, variables = loky.cpu_count(), _ONE_THREAD | cluster.REUSED_MEMORY
    cores += count > _LONG_TASKS_A_CORE * cores  # One more, for when another waits for the disk.
    pool = loky.ProcessPoolExecutor(
        cores, initializer=follow, initargs=[os.getpid()], env=variables
    )
    try:
        yield from _on(pool, work, waiting, 2 * cores + _SPARE_TASKS)
    except BrokenExecutor as error:
        raise FissuraError(
            "A worker process died, perhaps for want of memory. What was committed is kept, and "
            "the same command goes on from there."
        ) from error


def _on(pool: Executor, work: Callable[[T], R], tasks: Iterator[T], ahead: int) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    with pool:
        try:
            for task in tasks:
                running.append(pool.submit(work, task))
                if len(running) > ahead:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()
