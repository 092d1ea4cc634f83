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
from fissura_streaming.outages import OUTAGES

log = logging.getLogger(__name__)

_STREAMED = pc.match_substring_regex(pc.field("path"), r"^[\w.-]+/\d+@\d+$")
_AT_ONCE = {"tap": 5000, "photo": 16}  # Seconds of work, since a stop waits for it.


class Scorer:
    """Its queue is in memory. What a crash drops from it is found again by having no finding."""

    def __init__(self, home: Home) -> None:
        self.scored, self.seconds = 0, 0.0
        self._home = home
        self._queues = {kind: deque[str]() for kind in _AT_ONCE}
        self._caught_up_with: dict[str, str] | None = None

    def add(self, kind: str, hashes: Iterable[str]) -> None:
        self._queues[kind].extend(hashes)

    def step(self) -> bool:
        """Score some files. False if none were waiting."""
        if (serving := registry.serving(self._home)) != self._caught_up_with:
            streamed = Snapshot(self._home, FILES).read([*FILE_KEY, "kind"], _STREAMED)
            found = Snapshot(self._home, FINDINGS).read(FILE_KEY)
            for row in keys.unknown(streamed, found, FILE_KEY).to_pylist():
                self.add(row["kind"], [row["sha256"]])
            self._caught_up_with = serving
        started, waited, failure = time.monotonic(), any(self._queues.values()), None
        for kind, queue in self._queues.items():
            if hashes := [queue.popleft() for _ in range(min(len(queue), _AT_ONCE[kind]))]:
                try:
                    if kind == "photo":
                        measure_pending(self._home, keys.among("sha256", hashes))
                    self.scored += score_pending(self._home, keys.among("sha256", hashes))
                except OUTAGES as error:  # A damaged tap model must not hold up the photos.
                    queue.extend(hashes)
                    failure = FissuraError(f"Files are stored, but not scored: {error}")
        self.seconds += (time.monotonic() - started) * waited
        if failure:
            raise failure
        return waited

    def finish(self) -> None:
        try:
            while self.step():
                pass
        except FissuraError as error:
            log.warning("%s", error)
