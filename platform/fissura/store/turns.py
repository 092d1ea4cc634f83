"""Letting a slow writer through among quick ones. Nothing depends on it for being right."""

import os
import time
from pathlib import Path

_LONGEST_S = 120


class Turn:
    """A file in the table's folder, dated with when the turn ends. So a dead writer's runs out."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "_turn"
        self._own_end_ms: int | None = None

    def wait(self) -> None:
        while (end_ms := self._end_ms()) != self._own_end_ms:
            if not 0 < end_ms / 1000 - time.time() <= _LONGEST_S:
                return
            time.sleep(0.005)

    def take(self, length_s: float) -> None:
        self.wait()
        end_ns = time.time_ns() + int(min(length_s, _LONGEST_S) * 1e9)
        own = self._path.with_name(f"_turn-{os.getpid()}-{id(self)}")
        own.touch()
        os.utime(own, ns=(end_ns, end_ns))
        self._own_end_ms = own.stat().st_mtime_ns // 1_000_000
        own.replace(self._path)

    def end(self) -> None:
        if self._own_end_ms and self._end_ms() == self._own_end_ms:
            self._path.unlink(missing_ok=True)

    def _end_ms(self) -> int:
        try:
            return self._path.stat().st_mtime_ns // 1_000_000
        except FileNotFoundError:
            return 0
