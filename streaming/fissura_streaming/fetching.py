"""Reading given partitions from given offsets, in batches."""

import time
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from fissura_streaming.broker import Broker, Offsets, Partition

_BATCH_MESSAGES, _BATCH_BYTES, _BATCH_S = 50_000, 48 << 20, 0.4
_USUAL = {
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "queued.min.messages": _BATCH_MESSAGES,
    "queued.max.messages.kbytes": _BATCH_BYTES >> 10,
    # One message that could not be received would stop its partition for good.
    "receive.message.max.bytes": 1 << 30,
}
_FIXED = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "auto.offset.reset": "error",
    "isolation.level": "read_committed",
    "enable.partition.eof": True,
    "check.crcs": True,
}


class OutOfRangeError(Exception):
    """The broker does not have the offset that was to come next."""


class Fetched(NamedTuple):
    """`following` has the next offset of each partition that moved."""

    messages: list[Message]
    following: Offsets


class Fetcher:
    """It joins no group. So no rebalance moves it, and what it gives has no holes."""

    def __init__(self, broker: Broker, group: str, offsets: Offsets) -> None:
        self.positions = dict(offsets)
        self.silent_s = 0.0
        self._failure: KafkaError | None = None
        self._client = Consumer(broker.options(_USUAL, _FIXED | {"group.id": group}))
        self._client.assign([TopicPartition(*p, offset) for p, offset in offsets.items()])

    def close(self) -> None:
        self._client.close()

    def batch(self, ends: Offsets | None = None, most: int = _BATCH_MESSAGES) -> Fetched:
        """Bounded in time, count and bytes. It is cut short once it has reached `ends`."""
        if self._failure:
            if self._failure.code() == KafkaError._AUTO_OFFSET_RESET:
                raise OutOfRangeError
            raise KafkaException(self._failure)
        before = dict(self.positions)
        messages: list[Message] = []
        size, deadline = 0, time.monotonic() + _BATCH_S
        while True:
            # Without a wait it takes only what is fetched already, which is bounded in bytes.
            if fetched := self._client.consume(most - len(messages), 0):
                fetched = self._advance(fetched)
                messages += fetched
                size += sum(map(len, fetched))
            full = len(messages) >= most or size >= _BATCH_BYTES
            if (
                full
                or self._failure
                or time.monotonic() > deadline
                or (ends and messages and self.reached(ends))
            ):
                break
            if len(fetched) < most // 100:
                time.sleep(0.02)
        following = {p: at for p, at in self.positions.items() if at != before[p]}
        self.silent_s = 0 if following else self.silent_s + _BATCH_S
        return Fetched(messages, following)

    def reached(self, ends: Offsets) -> bool:
        return all(offset >= ends.get(p, 0) for p, offset in self.positions.items())

    def lags(self) -> Offsets | None:
        """None until every partition has answered."""
        lags = {}
        for partition, offset in self.positions.items():
            _, end = self._client.get_watermark_offsets(TopicPartition(*partition), cached=True)
            if end < 0:
                return None
            lags[partition] = max(end - offset, 0)
        return lags

    def _advance(self, fetched: list[Message]) -> list[Message]:
        """Move past the messages and return them. A partition may end in a transaction's marker."""
        messages = [message for message in fetched if not message.error()]
        moved = [(m, 1) for m in {(m.topic(), m.partition()): m for m in messages}.values()]
        for event in filter(Message.error, fetched) if len(messages) < len(fetched) else ():
            if (error := event.error()) and error.code() == KafkaError._PARTITION_EOF:
                moved.append((event, 0))
            else:
                self._failure = self._failure or error
        for message, past in moved:
            partition = Partition(str(message.topic()), message.partition() or 0)
            offset = (message.offset() or 0) + past
            self.positions[partition] = max(self.positions[partition], offset)
        return messages
