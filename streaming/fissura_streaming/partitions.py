"""Reading every partition of the topics, from the offsets stored with the rows."""

import logging
import time
from collections.abc import Mapping

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import OffsetOutOfRangeError

from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILES, READINGS
from fissura.store.writes import Reject, add_rejects
from fissura_streaming.broker import Broker, Topics
from fissura_streaming.messages import READINGS_TOPIC

log = logging.getLogger(__name__)

_BATCH_MESSAGES = 100_000
_BATCH_BYTES = 64 << 20
_BATCH_S = 1.0

Offsets = Mapping[TopicPartition, int]


class Partitions:
    """`marks` names each partition's offset in its table. `gaps` counts lost stretches."""

    def __init__(self, home: Home, broker: Broker, topics: Topics) -> None:
        self._home = home
        self._client = KafkaConsumer(
            **broker.options,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            allow_auto_create_topics=False,
            fetch_max_wait_ms=100,
            max_partition_fetch_bytes=4 << 20,
        )
        self.marks: dict[TopicPartition, str] = {}
        self.gaps = 0
        self.follow(topics)

    def close(self) -> None:
        self._client.close()

    def follow(self, topics: Topics) -> None:
        """Take up partitions and topics that are new."""
        marks = {
            TopicPartition(topic, number): f"kafka/{topic}/{identity}/{number}"
            for topic, (identity, numbers) in topics.items()
            for number in numbers
        }
        if marks == self.marks:
            return
        self.marks = marks
        self._client.assign(list(marks))
        readings, files = Snapshot(self._home, READINGS), Snapshot(self._home, FILES)
        for partition, earliest in self._client.beginning_offsets(list(marks)).items():
            stored = (readings if partition.topic == READINGS_TOPIC else files).mark(
                marks[partition]
            )
            self._client.seek(partition, earliest if stored is None else stored)

    def ends(self) -> Offsets:
        return dict(self._client.end_offsets(list(self.marks)))

    def reached(self, ends: Offsets) -> bool:
        return all(self._client.position(partition) >= end for partition, end in ends.items())

    def poll(self, ends: Offsets | None) -> list[ConsumerRecord]:
        """A batch, bounded in time, count and bytes."""
        records: list[ConsumerRecord] = []
        size, deadline = 0, time.monotonic() + _BATCH_S
        while (
            len(records) < _BATCH_MESSAGES and size < _BATCH_BYTES and time.monotonic() < deadline
        ):
            try:
                polled = self._client.poll(100, _BATCH_MESSAGES - len(records))
            except OffsetOutOfRangeError as error:
                self._restart(error.args[0])
                continue
            for fetched in polled.values():
                records += fetched
                size += sum(record.serialized_value_size for record in fetched)
            if ends is not None and self.reached(ends):
                break
        return records

    def _restart(self, wanted: Offsets) -> None:
        for partition, earliest in self._client.beginning_offsets(list(wanted)).items():
            reason = (
                f"the broker no longer has offset {wanted[partition]}, so messages may be lost; "
                f"reading on from its earliest, {earliest}"
            )
            source = f"{partition.topic}/{partition.partition}@{wanted[partition]}"
            log.warning("%s: %s", source, reason)
            add_rejects(self._home, [Reject(path=source, reason=reason)])
            self.gaps += 1
            self._client.seek(partition, earliest)
