"""A Kafka broker inside this process. It keeps nothing, so it is for the demo alone."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from confluent_kafka import Producer

from fissura_streaming.broker import Broker, Topics
from fissura_streaming.messages import TOPICS


@dataclass(frozen=True)
class _DemoBroker(Broker):
    known: Topics

    @property
    def options(self) -> dict[str, object]:
        return super().options | {"api_version": (2, 3)}  # It cannot be asked for its version.

    def topics(self) -> Topics:
        return self.known


@contextmanager
def demo_broker() -> Iterator[Broker]:
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    try:
        # Asking for a topic makes it. A new identity keeps an earlier demo's offsets from applying.
        identity = uuid.uuid4().hex
        partitions = {t: list(owner.list_topics(t, 10).topics[t].partitions) for t in TOPICS}
        (broker,) = owner.list_topics(timeout=10).brokers.values()
        known = {topic: (identity, numbers) for topic, numbers in partitions.items()}
        yield _DemoBroker(f"{broker.host}:{broker.port}", known)
    finally:
        owner.close()
