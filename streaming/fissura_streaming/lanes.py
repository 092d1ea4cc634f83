"""The consumer's loop for the topics that feed one table.

Readings have a lane of their own, so that no photo holds them up. After any failure a lane starts
over from the stored offsets, just as it would after a crash.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass

from fissura.readings.frontier import Frontier
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import Table
from fissura_streaming import batches
from fissura_streaming.broker import LATEST, Broker, Offsets, Position, Topics
from fissura_streaming.decoding import Formats
from fissura_streaming.fetching import Fetched, Fetcher, OutOfRangeError
from fissura_streaming.membership import Membership, own_name
from fissura_streaming.offsets import Claim, FencedError, Ledger
from fissura_streaming.outages import OUTAGES, Patience
from fissura_streaming.scoring import Scorer

log = logging.getLogger(__name__)

_TOPICS_EVERY_S = 5
_GIVE_UP_S = 60


@dataclass(frozen=True)
class Plan:
    """What a consumer's lanes share. Without a group, they read every partition themselves."""

    home: Home
    broker: Broker
    formats: Formats
    scorer: Scorer
    group: str | None
    start: Position
    rewind: bool
    until_idle: bool


class Lane:
    """`figures` has, by topic, the lag and the counts. It is `behind` while it has a backlog."""

    def __init__(
        self, plan: Plan, table: Table, kinds: dict[str, str], stop: threading.Event
    ) -> None:
        self.figures = {topic: Counter[str]() for topic in kinds}
        self.behind = True
        self.active_at = time.monotonic()
        self.patience = Patience(stop, _GIVE_UP_S if plan.until_idle else None)
        self.table, self._plan, self._kinds = table, plan, kinds
        self._stop, self._rewind = stop, plan.rewind
        self._topics: Topics = {}
        self._ends: Offsets | None = None
        self._asked_at = 0.0
        self._frontier = Frontier()

    def run(self) -> None:
        finished = False
        while not (finished or self._stop.is_set()):
            try:
                with self._plan.broker.explaining_errors(), ExitStack() as stack:
                    finished = self._join(stack)
            except FencedError:
                log.warning("Another consumer has taken over. Joining the group again.")
            except OutOfRangeError:
                self._stop.wait(0.2)  # The next claim reports what is missing.
            except OUTAGES as error:
                self.patience.wait(error)

    def _join(self, stack: ExitStack) -> bool:
        """Read whatever the group assigns. True at the end, and False if the topics change."""
        plan = self._plan
        topics = plan.broker.topics(self._kinds)
        ledger = Ledger(plan.home, self.table, plan.broker, topics, self._count_loss)
        ledger.begin(plan.start, self._rewind)
        if plan.until_idle and topics != self._topics:
            self._ends = plan.broker.offsets(ledger.names, LATEST)
        self._topics, self._rewind, self._asked_at = topics, False, time.monotonic()
        member = None
        if plan.group:
            member = Membership(plan.home, plan.broker, plan.group, topics)
            stack.callback(member.close)
        while not self._stop.is_set() and self._same_topics():
            partitions = member.partitions if member else list(ledger.names)
            if partitions is not None and (claim := ledger.claim(partitions, member)):
                if member:
                    plan.scorer.look_again()  # A dead consumer may have left files unscored.
                    log.info("Reading %d partition(s) of %s.", len(partitions), ", ".join(topics))
                if self._read(claim, member, lambda own: self._at_the_end(ledger, own)):
                    return plan.broker.topics(self._kinds) == topics
            elif member:
                member.attend(0.1)
        return False

    def _read(
        self, claim: Claim, member: Membership | None, at_the_end: Callable[[Fetcher], bool]
    ) -> bool:
        """Until the next rebalance. True at the end."""
        plan, round_ = self._plan, member and member.round
        group = plan.group or own_name(plan.home)
        with closing(Fetcher(plan.broker, group, claim.offsets)) as fetcher:
            while not self._stop.is_set() and self._same_topics():
                if at_the_end(fetcher):
                    return True
                fetched = fetcher.batch(self._ends)
                self._store(claim, fetched)
                self._note_lag(fetcher.lags(), len(fetched.messages))
                self.patience.recovered()
                if member:
                    member.tell(fetched.following)
                    member.attend()
                    if member.round != round_:
                        break
                del fetched  # Or two batches are in memory while the next is gathered.
        return False

    def _store(self, claim: Claim, fetched: Fetched) -> None:
        home = self._plan.home
        claim.check(Snapshot(home, self.table))
        topics = {partition.topic for partition in fetched.following}
        for topic in sorted(topics):
            own = fetched.messages
            own = [m for m in own if m.topic() == topic] if len(topics) > 1 else own
            batch = batches.Batch(self._kinds[topic], self._topics[topic].identity, own)
            following = {p: offset for p, offset in fetched.following.items() if p.topic == topic}
            progress = claim.progress(following)
            outcome = batches.store(home, batch, self._plan.formats, progress, self._frontier)
            self.figures[topic].update(
                consumed=len(own),
                stored=outcome.stored,
                duplicates=outcome.duplicates,
                rejected=len(outcome.rejects) + outcome.conflicts,
            )
            if outcome.hashes:
                self._plan.scorer.add(batch.kind, outcome.hashes)

    def _at_the_end(self, ledger: Ledger, fetcher: Fetcher) -> bool:
        if self._ends is None or not fetcher.reached(self._ends):
            return False
        others = [partition for partition in self._ends if partition not in fetcher.positions]
        stored = ledger.stored(Snapshot(self._plan.home, self.table), others)
        return all(offset >= self._ends[partition] for partition, offset in stored.items())

    def _same_topics(self) -> bool:
        """Asking now and then also shows whether the broker is there."""
        self.active_at = time.monotonic()
        if self.active_at - self._asked_at < _TOPICS_EVERY_S:
            return True
        same = self._plan.broker.topics(self._kinds) == self._topics
        self._asked_at = time.monotonic() if same else 0
        return same

    def _note_lag(self, lags: Offsets | None, batch_size: int) -> None:
        if lags is not None:
            self.behind = sum(lags.values()) > 2 * batch_size + 100
            for topic, figures in self.figures.items():
                figures["lag"] = sum(lag for p, lag in lags.items() if p.topic == topic)

    def _count_loss(self, topic: str) -> None:
        self.figures[topic]["rejected"] += 1
