"""Running a command, for its time and its memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

FISSURA = Path(sys.executable).with_name("fissura")
Command = Sequence[str | Path]

_LOOK_EVERY_S = 0.1


class Timing(NamedTuple):
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def timed(command: Command, repeats: int = 1) -> Timing:
    """The run of median length. Its memory is that of the command and all that it started."""
    return sorted(_once(command) for _ in range(repeats))[repeats // 2]


def _once(command: Command) -> Timing:
    with tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        while not psutil.wait_procs([process], 0)[0]:
            peak = max(peak, _bytes_used(process))
            until = time.perf_counter() + min(_LOOK_EVERY_S, (time.perf_counter() - start) / 4)
            while time.perf_counter() < until and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.004)
        seconds = time.perf_counter() - start
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read() or f"{command} ended with {process.returncode}")
    return Timing(seconds, peak / 1e6)


def _bytes_used(process: psutil.Process) -> int:
    """What is shared, such as libraries and Ray's object store, counts once."""
    private, shared = 0, 0
    with suppress(psutil.NoSuchProcess):
        for one in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                memory = one.memory_info()
                private, shared = private + memory.rss - memory.shared, max(shared, memory.shared)
    return private + shared
