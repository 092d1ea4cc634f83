"""What a worker process does, and how the process that started it follows it.

They share the run's folder. Whatever starts the workers, Ray Train or a sweep, uses this.
"""

import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fissura.errors import FissuraError
from fissura.models.card import Epoch
from fissura.store import places
from fissura.store.places import Place
from fissura_jobs.training import progress
from fissura_jobs.training.plan import Plan

MOST_THREADS = 8


@dataclass(frozen=True)
class Work:
    """The workers stop when the file `wanted` is gone, as it is after Ctrl-C.

    A worker that cannot go on writes the reason into it.
    """

    plan: Plan
    folder: Place
    wanted: Place
    workers: int
    gpu: bool
    threads: int

    def do(self, rank: int, name: str) -> None:
        """`name` is new, and the same for all the workers."""
        # Torch takes seconds to load, and neither the driver nor Ray's controller needs it.
        import torch

        from fissura_jobs.training.learning import learn
        from fissura_jobs.training.meeting import Meeting

        if not self.wanted.exists():
            return
        meeting = Meeting(self.folder, name)
        if self.workers > 1:
            torch.distributed.init_process_group(
                "nccl" if self.gpu else "gloo", store=meeting, rank=rank, world_size=self.workers
            )
        try:
            for _ in learn(self.plan, self.folder, self.gpu, self.threads):
                if not self.wanted.exists():
                    break
        except (FissuraError, OSError) as error:  # Trying again would not help.
            places.put(self.wanted, str(error).encode())
        if self.workers > 1:  # It must not outlive its meeting.
            torch.distributed.destroy_process_group()


def follow(
    start: Callable[[Work], Sequence[Future[Any]]],
    plan: Plan,
    folder: Place,
    workers: int,
    gpu: bool,
    threads: int,
) -> Generator[list[Epoch]]:
    """Start the workers, and yield the epochs so far as they grow."""
    places.put(wanted := folder / uuid.uuid4().hex, b"")
    try:
        shown, ended = len(progress.read(folder)), False
        futures = start(Work(plan, folder, wanted, workers, gpu, threads))
        while not ended:
            done, running = wait(futures, 0.2, FIRST_EXCEPTION)
            ended = not running or any(future.exception() for future in done)
            epochs = progress.read(folder)
            yield from (epochs[:count] for count in range(shown + 1, len(epochs) + 1))
            shown = max(shown, len(epochs))
        if refusal := wanted.read_bytes():
            raise FissuraError(refusal.decode())
        for future in done:
            future.result()
    finally:
        with suppress(OSError):
            wanted.unlink()
