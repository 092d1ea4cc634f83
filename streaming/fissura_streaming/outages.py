"""Waiting out a broker or a store that fails."""

import logging
import threading
import time

import pyarrow as pa

from fissura.errors import FissuraError

log = logging.getLogger(__name__)

OUTAGES = (FissuraError, OSError, pa.ArrowInvalid)  # The last is from a file that cannot be read.
_LONGEST_PAUSE_S = 5
_LOG_EVERY_S = 60


class Patience:
    """For one line of work. `problem` is what it is waiting for, and `limit_s` how long it will."""

    def __init__(self, stop: threading.Event, limit_s: float | None = None) -> None:
        self.problem: str | None = None
        self._stop, self._limit_s = stop, limit_s
        self._since = self._logged = 0.0

    def wait(self, error: Exception) -> None:
        now = time.monotonic()
        if self.problem is None:
            self._since, self._logged = now, -_LOG_EVERY_S
        if self._limit_s is not None and now - self._since >= self._limit_s:
            raise error
        self.problem = str(error).rstrip(".")
        if now - self._logged >= _LOG_EVERY_S:
            self._logged = now
            log.warning("%s. Waiting, and trying again.", self.problem)
        self._stop.wait(min(0.2 + (now - self._since) / 2, _LONGEST_PAUSE_S))

    def recovered(self) -> None:
        if self.problem:
            log.info("Working again after %.0f s.", time.monotonic() - self._since)
        self.problem = None
