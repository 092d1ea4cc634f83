"""Reaching Kafka."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError, TopicAlreadyExistsError, TopicAuthorizationFailedError

from fissura.errors import FissuraError
from fissura_streaming.messages import TOPICS, Message

log = logging.getLogger(__name__)

# Kafka's own limit, 1 MB, is smaller than a phone photo.
LARGEST_MESSAGE_BYTES = 32 << 20
_PARTITIONS = 4

Topics = dict[str, tuple[str, list[int]]]


@dataclass(frozen=True)
class Broker:
    address: str

    @classmethod
    def at(cls, kafka: "str | Broker") -> "Broker":
        return kafka if isinstance(kafka, Broker) else cls(kafka)

    @property
    def options(self) -> dict[str, Any]:
        return {
            "bootstrap_servers": self.address.split(","),
            "bootstrap_timeout_ms": 10_000,
        }

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaError as error:
            raise FissuraError(f"Kafka at {self.address}: {error}") from error

    def topics(self) -> Topics:
        """For each of Fissura's topics, which are made if absent, its identity and partitions.

        Offsets mean nothing in a topic that was made anew, or in its namesake on another cluster.
        """
        with self.explaining_errors(), closing(KafkaAdminClient(**self.options)) as admin:
            for name in sorted(set(TOPICS) - set(admin.list_topics())):
                self._create(admin, name)
            described = admin.describe_topics(list(TOPICS))
        return {
            topic["name"]: (
                str(topic.get("topic_id") or self.address),
                [partition["partition_index"] for partition in topic["partitions"]],
            )
            for topic in described
        }

    def _create(self, admin: KafkaAdminClient, name: str) -> None:
        topic = {
            "num_partitions": _PARTITIONS,
            "configs": {"max.message.bytes": str(LARGEST_MESSAGE_BYTES)},
        }
        try:
            admin.create_topics({name: topic}, wait_for_metadata=True)
        except TopicAlreadyExistsError:
            pass
        except TopicAuthorizationFailedError:
            log.warning("Topic %s does not exist, and this client may not create it.", name)

    def send(self, messages: Iterable[Message]) -> int:
        """Send every message and wait until the broker has it. Returns how many there were."""
        self.topics()
        failures: list[KafkaError] = []
        count = 0
        options = {
            "max_request_size": LARGEST_MESSAGE_BYTES,
            "batch_size": 1 << 18,
            "linger_ms": 20,
        }
        with (
            self.explaining_errors(),
            closing(KafkaProducer(**self.options, **options)) as producer,
        ):
            waiting_bytes = 0
            for message in messages:
                sent = producer.send(message.topic, message.value, message.key, message.headers)
                sent.add_errback(failures.append)
                count += 1
                waiting_bytes += len(message.value)
                if waiting_bytes > LARGEST_MESSAGE_BYTES:  # The producer's queue has no bound.
                    producer.flush()
                    waiting_bytes = 0
                if failures:
                    break
            producer.flush()
            if failures:
                raise failures[0]
        return count
