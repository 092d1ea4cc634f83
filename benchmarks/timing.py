"""Running a command, for its time and its memory."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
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
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def timed(command: Command, repeats: int = 1) -> Timing:
    """The run of median length. Its memory is that of the command and all that it started."""
    return sorted(once(command) for _ in range(repeats))[repeats // 2]


def once(command: Command, status: int = 0, server: int | None = None) -> Timing:
    """If a `server` does the work, the memory is that of the process with this id."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        timing = during(process.wait, server or process.pid)
        for file in (output, errors):
            file.seek(0)
        if process.returncode != status:
            sys.exit(f"{command} ended with {process.returncode}\n{errors.read()}")
        return timing._replace(output=output.read())


def during(work: Callable[[], object], pid: int) -> Timing:
    start, peak, done = time.perf_counter(), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(min(_LOOK_EVERY_S, 0.005 + (time.perf_counter() - start) / 4)):
            peak = max(peak, _bytes_used(pid))

    (watcher := threading.Thread(target=watch)).start()
    try:
        work()
        seconds = time.perf_counter() - start
    finally:
        done.set()
        watcher.join()
    return Timing(seconds, peak / 1e6)


def _bytes_used(pid: int) -> int:
    """What is shared, such as libraries and Ray's object store, counts once."""
    private, shared = 0, 0
    with suppress(psutil.NoSuchProcess):
        for one in [process := psutil.Process(pid), *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                memory = one.memory_info()
                private, shared = private + memory.rss - memory.shared, max(shared, memory.shared)
    return private + shared
