"""What a worker process does, and how the process that started it follows it.

They share the run's folder. Whatever starts the workers, Ray Train or a sweep, uses this.
"""

import tempfile
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fissura.errors import FissuraError
from fissura.models.card import Epoch
from fissura_jobs.training import progress
from fissura_jobs.training.plan import Plan

_REFUSAL = "refusal"


@dataclass(frozen=True)
class Work:
    """The workers stop when `scratch` is gone, as it is after Ctrl-C."""

    plan: Plan
    folder: Path
    scratch: Path
    workers: int
    gpu: bool
    threads: int

    def do(self, rank: int, meeting: str) -> None:
        """`meeting` is a name that is new, and the same for all the workers."""
        # Torch takes seconds to load, and neither the driver nor Ray's controller needs it.
        import torch

        from fissura_jobs.training.learning import learn

        if not self.scratch.exists():
            return
        if self.workers > 1:
            # Through a file, as torch's usual meeting point listens on every network interface.
            torch.distributed.init_process_group(
                "nccl" if self.gpu else "gloo",
                store=torch.distributed.FileStore(str(self.scratch / meeting), self.workers),  # type: ignore[attr-defined]
                rank=rank,
                world_size=self.workers,
            )
        try:
            for _ in learn(self.plan, self.folder, self.gpu, self.threads):
                if not self.scratch.exists():
                    break
        except (FissuraError, OSError) as error:  # Trying again would not help.
            (self.scratch / _REFUSAL).write_text(str(error))


def follow(
    start: Callable[[Work], Sequence[Future[Any]]],
    plan: Plan,
    folder: Path,
    workers: int,
    gpu: bool,
    threads: int,
) -> Generator[list[Epoch]]:
    """Start the workers, and yield the epochs so far as they grow."""
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        shown, ended = len(progress.read(folder)), False
        futures = start(Work(plan, folder, Path(scratch), workers, gpu, threads))
        while not ended:
            done, running = wait(futures, 0.2, FIRST_EXCEPTION)
            ended = not running or any(future.exception() for future in done)
            epochs = progress.read(folder)
            yield from (epochs[:count] for count in range(shown + 1, len(epochs) + 1))
            shown = max(shown, len(epochs))
        if (refusal := Path(scratch, _REFUSAL)).exists():
            raise FissuraError(refusal.read_text())
        for future in done:
            future.result()
