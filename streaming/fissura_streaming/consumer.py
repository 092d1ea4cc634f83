"""The consumer: store what arrives, score it, and assess the cracks that it concerns."""

import logging
import threading
import time
from collections import defaultdict
from contextlib import closing
from typing import TypedDict

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from fissura.cracks.refreshing import refresh
from fissura.errors import FissuraError
from fissura.models.scoring import score_pending
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FILES
from fissura.widths.measuring import measure_pending
from fissura_streaming import batches
from fissura_streaming.broker import Broker
from fissura_streaming.messages import MEDIA_TOPICS, READINGS_TOPIC
from fissura_streaming.partitions import Partitions

log = logging.getLogger(__name__)

_TOPICS_EVERY_S = 60
_STALLED_S = 60


class Consumed(TypedDict):
    """Counts of messages. A stretch that the broker has lost counts as one more rejected."""

    consumed: int
    stored: int
    duplicates: int
    rejected: int


def run(
    *,
    kafka: str | Broker,
    until_idle: bool = False,
    stop: threading.Event | None = None,
    home: HomeLike = None,
) -> Consumed:
    """Consume until `stop` is set or, with `until_idle`, up to where the topics end now."""
    home, broker, stop = Home.at(home), Broker.at(kafka), stop or threading.Event()
    totals = Consumed(consumed=0, stored=0, duplicates=0, rejected=0)
    topics = broker.topics()
    with broker.explaining_errors(), closing(Partitions(home, broker, topics)) as partitions:
        ends = partitions.ends() if until_idle else None
        _derive(home, score=True)  # An earlier run may have been stopped before it got this far.
        checked = progressed = time.monotonic()
        while not stop.is_set() and not (ends is not None and partitions.reached(ends)):
            if records := partitions.poll(ends):
                _store(home, records, partitions.marks, totals)
                _derive(home, score=any(record.topic != READINGS_TOPIC for record in records))
                progressed = time.monotonic()
            elif until_idle and time.monotonic() - progressed > _STALLED_S:
                raise FissuraError(f"Kafka at {broker.address} stopped answering. Run this again.")
            if not until_idle and time.monotonic() - checked > _TOPICS_EVERY_S:
                _follow(partitions, broker)
                checked = time.monotonic()
    totals["rejected"] += partitions.gaps
    return totals


def _follow(partitions: Partitions, broker: Broker) -> None:
    try:
        topics = broker.topics()
    except FissuraError as error:
        log.warning("%s. Waiting for it.", error)
    else:
        partitions.follow(topics)


def _derive(home: Home, score: bool) -> None:
    """Findings and assessments follow from stored facts, so they can catch up at any time."""
    if score:
        streamed = Snapshot(home, FILES).read(["sha256"], batches.STREAMED)
        where = keys.among("sha256", streamed["sha256"])
        try:
            measure_pending(home, where)
            score_pending(home, where)
        except FissuraError as error:  # A damaged model must not stop the gauges' alerts.
            log.warning("Taps and photos are stored, but not scored: %s", error)
    refresh(home)


def _store(
    home: Home, records: list[ConsumerRecord], names: dict[TopicPartition, str], totals: Consumed
) -> None:
    by_topic = defaultdict(list)
    for record in records:
        by_topic[record.topic].append(record)
    kinds = {topic: kind for kind, topic in MEDIA_TOPICS.items()}
    for topic, own in by_topic.items():
        following = {record.partition: record.offset + 1 for record in own}
        marks = {names[TopicPartition(topic, p)]: offset for p, offset in following.items()}
        if topic == READINGS_TOPIC:
            counts = batches.store_reading_messages(home, own, marks)
        else:
            counts = batches.store_media_messages(home, kinds[topic], own, marks)
        totals["consumed"] += len(own)
        totals["stored"] += counts.stored
        totals["duplicates"] += counts.duplicates
        totals["rejected"] += counts.rejected
        log.debug("%s: %s", topic, counts)
