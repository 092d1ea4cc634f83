"""A Kafka broker inside this process. It keeps nothing, so it is for the demo alone."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from confluent_kafka import Producer

from fissura_streaming.broker import Broker, Partition, Topic, Topics
from fissura_streaming.messages import KINDS


class _DemoBroker(Broker):
    """It cannot be asked to describe or to make a topic."""

    lasting = False
    known: Topics

    def prepare(self, names: Collection[str]) -> None:
        pass

    def topics(self, names: Collection[str]) -> Topics:
        return {name: self.known[name] for name in names}


@contextmanager
def demo_broker() -> Iterator[Broker]:
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    try:
        (listening,) = owner.list_topics(timeout=10).brokers.values()
        broker = _DemoBroker(f"{listening.host}:{listening.port}")
        # Asking for a topic makes it. A new identity keeps an earlier demo's offsets from applying.
        identity = uuid.uuid4().hex
        numbers = {name: owner.list_topics(name, 10).topics[name].partitions for name in KINDS}
        broker.known = {t: Topic(identity, [Partition(t, n) for n in numbers[t]]) for t in KINDS}
        yield broker
    finally:
        owner.close()
