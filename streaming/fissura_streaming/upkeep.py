"""What a consumer does beside storing: scoring, assessing, compacting and showing that it lives."""

import json
import secrets
import socket
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from fissura.alerts.recording import record_alerts
from fissura.cracks.refreshing import refresh
from fissura.store.delta import compact
from fissura.store.tables import READINGS
from fissura.streams.consumers import COUNTS, report
from fissura_streaming.lanes import Lane, Plan
from fissura_streaming.outages import OUTAGES, Patience

_BEAT_S = 5
_ALERTS_EVERY_S = 10
# Assessing half of a backlog is mostly work to do again.
_BACKLOG_ASSESSED_EVERY_S = 60
_STUCK_S = 600


class Upkeep:
    """Each of `chores` runs on a thread of its own until `stop` is set."""

    def __init__(self, plan: Plan, lanes: Sequence[Lane]) -> None:
        self.stop = threading.Event()
        self._home, self._lanes, self._once = plan.home, lanes, plan.until_idle
        self._scorer = plan.scorer
        self._name = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self._started = datetime.now(UTC)
        self._assessing_s = 0.0
        self._assessed_at = self._alerted_at = self._beat_at = time.monotonic()
        self._said_behind = True
        self._patience = {
            step: Patience(self.stop)
            for step in (self._score, self._assess, self._compact, self._beat)
        }

    @property
    def chores(self) -> list[Callable[[], None]]:
        return [partial(self._repeat, step) for step in self._patience]

    def begin(self) -> None:
        self._report("once" if self._once else "running")

    def end(self, finished: bool) -> None:
        """A consumer that was meant to run on is missed until another starts."""
        self._report(None if self._once else "stopped")
        if finished:
            self._scorer.finish()
        if finished or not self._behind:  # A stop does not wait for a backlog to be assessed.
            refresh(self._home)
            record_alerts(self._home)

    def _repeat(self, step: Callable[[], None]) -> None:
        pause_s = 0.25
        while not self.stop.wait(pause_s):
            started = time.monotonic()
            try:
                step()
                self._patience[step].recovered()
            except OUTAGES as error:
                self._patience[step].wait(error)
            if step == self._assess:  # It takes half of the time at most, for storing comes first.
                pause_s = min(max(time.monotonic() - started, 0.25), _BEAT_S)

    def _score(self) -> None:
        while not self.stop.is_set() and self._scorer.step():
            pass

    def _assess(self) -> None:
        started = time.monotonic()
        waits = self._once or any(lane.behind for lane in self._lanes if lane.table is READINGS)
        if not waits or started - self._assessed_at > _BACKLOG_ASSESSED_EVERY_S:
            refresh(self._home)
            self._assessed_at = time.monotonic()
            self._assessing_s += self._assessed_at - started
        if started - self._alerted_at > _ALERTS_EVERY_S:
            record_alerts(self._home)
            self._alerted_at = time.monotonic()

    def _compact(self) -> None:
        compact(self._home, READINGS)

    def _beat(self) -> None:
        due = time.monotonic() - self._beat_at > _BEAT_S
        if due or (self._behind != self._said_behind and not self._once):
            self.begin()

    @property
    def _behind(self) -> bool:
        return any(lane.behind and not lane.patience.problem for lane in self._lanes)

    def _report(self, status: str | None) -> None:
        waiting = (*(lane.patience for lane in self._lanes), *self._patience.values())
        problems = [one.problem for one in waiting]
        if any(time.monotonic() - lane.active_at > _STUCK_S for lane in self._lanes):
            problems.append(f"A batch has taken over {_STUCK_S // 60} minutes")
        by_topic = {
            topic: {name: figures[name] for name in ("lag", *COUNTS)}
            for lane in self._lanes
            for topic, figures in lane.figures.items()
        }
        row = {
            "consumer": self._name,
            "status": status,
            "started": self._started,
            "behind": self._behind,
            "problem": next(filter(None, problems), None),
            "by_topic": json.dumps(by_topic),
            "scored": self._scorer.scored,
            "scoring_s": self._scorer.seconds,
            "assessing_s": self._assessing_s,
        }
        report(self._home, row)
        self._beat_at, self._said_behind = time.monotonic(), bool(row["behind"])
