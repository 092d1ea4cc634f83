"""Running tasks on this machine's cores, without Ray."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

from fissura_jobs import cluster

T = TypeVar("T")
R = TypeVar("R")

_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own would keep 30 MB more.
    **cluster.REUSED_MEMORY,
}
_AT_ONCE = 2  # Tasks that a process has in hand, so that it need not wait for the next.
_SPARE_TASKS = 8  # For the cores to go on with during a commit.


class Cores(ExitStack, Generic[T, R]):
    """A thread for each, until `add_processes`. `ahead` tasks are enough to keep them busy."""

    def __init__(self, work: Callable[[T], R]) -> None:
        super().__init__()
        self.count = os.cpu_count() or 1
        self.ahead = self.count + 1
        self._work, self._thread = work, threading.local()
        self.enter_context(threadpool_limits(1))  # Each task has one core, as in a Ray worker.
        self._threads = self._pool(self.count, lambda: work)

    def submit(self, task: T) -> Future[R]:
        return self._threads.submit(lambda: self._thread.run(task))

    def add_processes(self) -> None:
        """One for each core but the first. This process goes on working, also while they start."""
        import loky  # Unlike Python's own pools, it does not run the user's script again.

        others = max(loky.cpu_count() - 1, 1)
        processes = loky.ProcessPoolExecutor(
            others, initializer=_follow, initargs=[os.getpid()], env=_VARIABLES
        )
        self.enter_context(processes)
        is_here = iter([True])

        def choose() -> Callable[[T], R]:
            if next(is_here, False):
                return self._work
            processes.submit(id, self._work).result()  # It takes no task until it has loaded this.
            return lambda task: processes.submit(self._work, task).result()

        self._threads.shutdown(wait=False)
        threads = 1 + _AT_ONCE * others
        self._threads, self.ahead = self._pool(threads, choose), threads + _SPARE_TASKS

    def _pool(self, threads: int, choose: Callable[[], Callable[[T], R]]) -> ThreadPoolExecutor:
        """Each thread first chooses how it will run its tasks."""
        pool = ThreadPoolExecutor(threads, "task", lambda: setattr(self._thread, "run", choose()))
        self.callback(pool.shutdown, cancel_futures=True)
        return pool


def _follow(driver: int) -> None:
    """A worker leaves Ctrl-C to the driver, and ends if that is killed."""

    def end_with_it() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_it, daemon=True).start()
