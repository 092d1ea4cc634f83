"""Measuring and scoring the files that come as messages, with whichever models serve by then."""

import logging
import time
from collections import deque
from collections.abc import Iterable

import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.models import registry
from fissura.models.scoring import score_pending
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILE_KEY, FILES, FINDINGS
from fissura.widths.measuring import measure_pending

log = logging.getLogger(__name__)

_STREAMED = pc.match_substring_regex(pc.field("path"), r"^[\w.-]+/\d+@\d+$")
_MOST_FAILURES = 5
_AT_ONCE = {"tap": 5000, "photo": 16}  # Seconds of work, since a stop waits for it.


class Scorer:
    """Its queue is in memory. What a crash drops from it is found again by having no finding."""

    def __init__(self, home: Home) -> None:
        self.scored, self.seconds = 0, 0.0
        self._home = home
        self._queues = {kind: deque[str]() for kind in _AT_ONCE}
        # These are tried apart, and at first singly, so that a bad file holds up no other.
        self._failed = {kind: deque[str]() for kind in _AT_ONCE}
        self._retried_at_once = dict.fromkeys(_AT_ONCE, 1)
        self._caught_up_with: dict[str, str] | None = None

    def add(self, kind: str, hashes: Iterable[str]) -> None:
        self._queues[kind].extend(hashes)

    def look_again(self) -> None:
        self._caught_up_with = None

    def step(self) -> bool:
        """Score some files. False if none were waiting."""
        if (serving := registry.serving(self._home)) != self._caught_up_with:
            streamed = Snapshot(self._home, FILES).read([*FILE_KEY, "kind"], _STREAMED)
            found = Snapshot(self._home, FINDINGS).read(FILE_KEY)
            self._caught_up_with = serving
            for row in keys.unknown(streamed, found, FILE_KEY).to_pylist():
                self.add(row["kind"], [row["sha256"]])
        waited = any([*self._queues.values(), *self._failed.values()])
        errors: list[Exception] = []
        for kind, most in _AT_ONCE.items():
            at_once = self._retried_at_once[kind]
            tried = (self._failed[kind], at_once), (self._queues[kind], most)
            own = [error for queue, count in tried if (error := self._score(kind, queue, count))]
            self._retried_at_once[kind] = 1 if own else min(2 * at_once, most)
            errors += own
        if errors:
            raise FissuraError(f"Files are stored, but not scored: {errors[0]}") from errors[0]
        return waited

    def _score(self, kind: str, queue: deque[str], most: int) -> Exception | None:
        if not (hashes := [queue.popleft() for _ in range(min(len(queue), most))]):
            return None
        started, theirs = time.monotonic(), keys.among("sha256", hashes)
        try:
            if kind == "photo":
                measure_pending(self._home, theirs)
            self.scored += score_pending(self._home, theirs)
        except Exception as error:  # Whatever a model makes of a file, the gauges must go on.
            self._failed[kind].extend(hashes)
            return error
        finally:
            self.seconds += time.monotonic() - started
        return None

    def finish(self) -> None:
        """Until nothing waits, or a few steps in a row get nowhere."""
        failures = 0
        while True:
            before = self.scored
            try:
                if not self.step():
                    return None
            except FissuraError as error:
                failures = failures + 1 if self.scored == before else 0
                if failures == _MOST_FAILURES:
                    return log.warning("%s", error)
