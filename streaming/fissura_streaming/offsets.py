"""Offsets, and who may move them. Both are marks in the table that the messages' rows go to."""

import logging
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from fissura.errors import FissuraError
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import Table
from fissura.store.writes import Progress
from fissura_streaming.broker import EARLIEST, LATEST, Broker, Offsets, Partition, Position, Topics
from fissura_streaming.membership import Membership
from fissura_streaming.rejecting import record_loss

log = logging.getLogger(__name__)

# It moves whenever a partition changes hands, so that a batch need check only this one.
_CLAIMS = "kafka-claims"
_REWINDS = "kafka-rewinds"
_MADE_ANEW = (
    "the topic was made anew, or is another cluster's. What was not yet read of the old one is "
    "lost; reading this one from its start"
)


class FencedError(Exception):
    """Another consumer has taken over a partition."""


def start_position(text: str) -> Position:
    if text in ("earliest", "latest"):
        return EARLIEST if text == "earliest" else LATEST
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise FissuraError(
            f"{text!r} is no start position. Give earliest, latest or a time: 2026-05-01T12:00Z."
        ) from None
    time_ms = int(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000)
    return max(time_ms, 0)


def offsets_at(broker: Broker, partitions: Sequence[Partition], start: Position) -> Offsets:
    ends = broker.offsets(partitions, LATEST)
    return {p: at if at >= 0 else ends[p] for p, at in broker.offsets(partitions, start).items()}


def has_read(snapshot: Snapshot, topic: str) -> bool:
    return snapshot.mark(f"kafka/{topic}") is not None


@dataclass
class Claim:
    """The right to store some partitions' messages, from `offsets` on."""

    offsets: Offsets
    names: dict[Partition, str]
    expected: dict[str, int | None]
    checked_at: int | None

    def check(self, snapshot: Snapshot) -> None:
        if (claims := snapshot.mark(_CLAIMS)) != self.checked_at:
            if any(snapshot.mark(name) != value for name, value in self.expected.items()):
                raise FencedError
            self.checked_at = claims

    def progress(self, following: Offsets) -> Progress:
        """The check and the commit are on one snapshot, so nobody can take over in between."""

        def marks(snapshot: Snapshot) -> dict[str, int]:
            self.check(snapshot)
            return {self.names[partition]: offset for partition, offset in following.items()}

        return marks


class Ledger:
    """The offsets of some topics, as these are now. `on_loss` hears of each loss, by topic."""

    def __init__(
        self,
        home: Home,
        table: Table,
        broker: Broker,
        topics: Topics,
        on_loss: Callable[[str], None],
    ) -> None:
        self._home, self._table, self._broker, self._topics = home, table, broker, topics
        self._on_loss = on_loss
        self.names = {
            partition: f"kafka/{name}/{topic.identity}/{partition.number}"
            for name, topic in topics.items()
            for partition in topic.partitions
        }

    def stored(self, snapshot: Snapshot, partitions: Sequence[Partition]) -> Offsets:
        """A partition that was added, or whose topic was made anew, is owed from its very start."""
        return {partition: snapshot.mark(self.names[partition]) or 0 for partition in partitions}

    def begin(self, start: Position, rewind: bool) -> None:
        """Fix where topics that are new to the home start, or with `rewind` where all do."""
        for snapshot in attempts(self._home, self._table):
            marks = dict.fromkeys([_CLAIMS, _REWINDS] if rewind else [], snapshot.version + 1)
            for name, topic in self._topics.items():
                known = f"kafka/{name}/{topic.identity}"
                if snapshot.mark(known) and not rewind:
                    continue
                if rewind or not (self._broker.lasting and has_read(snapshot, name)):
                    offsets = offsets_at(self._broker, topic.partitions, start)
                    marks |= {self.names[partition]: at for partition, at in offsets.items()}
                else:
                    self._lose(Partition(name, 0), 0, _MADE_ANEW)
                marks |= {known: 1} | ({f"kafka/{name}": 1} if self._broker.lasting else {})
            if snapshot.commit([], marks):
                break

    def claim(self, partitions: Sequence[Partition], member: Membership | None) -> Claim | None:
        """Fence off the group's earlier owners. None if `member` has lost the partitions again."""
        for snapshot in attempts(self._home, self._table):
            offsets = self.stored(snapshot, partitions)
            moved = self._within_reach(offsets)
            offsets |= moved
            marks = {self.names[partition]: offset for partition, offset in moved.items()}
            tokens, claims = {}, snapshot.mark(_CLAIMS)
            if member and partitions:
                # A member when the snapshot was open: so any successor's claim comes after this.
                if not member.confirm(offsets):
                    return None
                token, claims = secrets.randbits(62), snapshot.version + 1
                tokens = {f"{self.names[p]}/owner/{member.group}": token for p in partitions}
                marks |= tokens | {_CLAIMS: claims}
            expected = {_REWINDS: snapshot.mark(_REWINDS), **tokens}
            if snapshot.commit([], marks):
                break
        return Claim(offsets, self.names, expected, claims)

    def _within_reach(self, offsets: Offsets) -> Offsets:
        """Report the offsets that the broker does not have, and say where to read on instead."""
        firsts = self._broker.offsets(offsets, EARLIEST)
        ends = self._broker.offsets(offsets, LATEST)
        moved = {p: firsts[p] for p, at in offsets.items() if not firsts[p] <= at <= ends[p]}
        for partition, first in moved.items():
            if (wanted := offsets[partition]) < first:
                what = f"offsets {wanted} to {first - 1} were removed before they were read"
            else:
                what = f"the partition now ends at {ends[partition]}, so it has lost messages"
            self._lose(partition, wanted, f"{what}; reading on from {first}")
        return moved

    def _lose(self, partition: Partition, offset: int, reason: str) -> None:
        identity = self._topics[partition.topic].identity
        if record_loss(self._home, partition, identity, offset, reason):
            log.warning("%s, partition %d: %s.", *partition, reason)
            self._on_loss(partition.topic)
