"""Reaching Kafka, and asking it about topics, offsets and groups."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    OffsetSpec,
)
from confluent_kafka.cimpl import NewTopic

from fissura.errors import FissuraError
from fissura_streaming.settings import read_settings

log = logging.getLogger(__name__)

# Kafka's own limit, 1 MB, is smaller than a phone photo.
LARGEST_MESSAGE_BYTES = 32 << 20
_LIMIT = "max.message.bytes"
_PARTITIONS = 4
_TIMEOUT_S = 8


class Partition(NamedTuple):
    topic: str
    number: int


class Topic(NamedTuple):
    """Offsets mean nothing in a topic of another identity: one made anew, or another cluster's."""

    identity: str
    partitions: list[Partition]


Topics = dict[str, Topic]
Offsets = dict[Partition, int]
Position = int  # A time in milliseconds since 1970, or one of these.
EARLIEST, LATEST = -2, -1


@dataclass
class Broker:
    """The topics of one that is not `lasting` are not missed when they are gone."""

    lasting: ClassVar[bool] = True
    address: str
    settings: dict[str, str] = field(default_factory=dict, repr=False)
    _causes: list[str] = field(default_factory=list, repr=False)

    @staticmethod
    def at(kafka: "str | Broker", config: str | os.PathLike[str] | None = None) -> "Broker":
        if isinstance(kafka, Broker):
            return kafka
        if "@" in kafka or not kafka.strip():
            raise FissuraError("Give the broker as HOST:PORT, and a password in --kafka-config.")
        return Broker(kafka, read_settings(config))

    def options(self, usual: dict[str, Any], fixed: dict[str, Any]) -> dict[str, Any]:
        """A client's configuration. The owner's settings may change what is `usual`."""
        quiet = {"log_level": 0, "enable.metrics.push": False, "reconnect.backoff.max.ms": 2000}
        own = {"bootstrap.servers": self.address, "allow.auto.create.topics": False}
        return quiet | usual | self.settings | fixed | own

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as failure:
            error, cause = failure.args[0], ""
            if error.code() in (KafkaError._TIMED_OUT, KafkaError._TRANSPORT):
                self._admin.poll(0)
                cause = "".join(f" ({cause})" for cause in self._causes)
            raise FissuraError(f"Kafka at {self.address}: {error.str()}{cause}") from None

    @cached_property
    def _admin(self) -> AdminClient:
        causes = self._causes

        def note(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                causes[:] = [error.str()]

        return AdminClient(self.options({}, {"error_cb": note}))

    def topics(self, names: Collection[str]) -> Topics:
        found = self._existing(names)
        if absent := sorted({*names} - {*found}):
            raise FissuraError(f"Kafka at {self.address} has no topic {absent[0]!r}.")
        return found

    def _existing(self, names: Collection[str]) -> Topics:
        if not names:
            return {}
        found = {}
        with self.explaining_errors():
            asked = TopicCollection(list(names))
            answers = self._admin.describe_topics(asked, request_timeout=_TIMEOUT_S)
            for name, answer in answers.items():
                if _code(answer) != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    topic = answer.result()
                    partitions = sorted(Partition(name, part.id) for part in topic.partitions)
                    # Kafka has had topic ids since 2.8.
                    known = topic.topic_id.get_most_significant_bits()
                    found[name] = Topic(str(topic.topic_id) if known else self.address, partitions)
        return found

    def prepare(self, names: Collection[str]) -> None:
        """Make those of Fissura's own topics that are absent, and let all take large messages."""
        limit = str(LARGEST_MESSAGE_BYTES)
        existing = self._existing(names)
        for name in names:
            if name not in existing:
                new = NewTopic(name, _PARTITIONS, config={_LIMIT: limit})
                answer = self._admin.create_topics([new], request_timeout=30)[name]
            else:
                topic = ConfigResource("topic", name)
                (answer,) = self._admin.describe_configs([topic]).values()
                if _code(answer) or int(answer.result()[_LIMIT].value) >= LARGEST_MESSAGE_BYTES:
                    continue
                change = ConfigEntry(_LIMIT, limit, incremental_operation=AlterConfigOpType.SET)
                topic.add_incremental_config(change)
                (answer,) = self._admin.incremental_alter_configs([topic]).values()
            if _code(answer) not in (None, KafkaError.TOPIC_ALREADY_EXISTS):
                log.warning("Could not set up topic %s: %s", name, answer.exception())
        for _ in range(50 * (len(existing) < len(names))):  # The brokers hear of them a bit later.
            if len(self._existing(names)) == len(names):
                break
            self._admin.poll(0.1)

    def offsets(self, partitions: Iterable[Partition], at: Position) -> Offsets:
        """For a time after the last message, -1."""
        spec = {EARLIEST: OffsetSpec.earliest(), LATEST: OffsetSpec.latest()}.get(at)
        spec = spec or OffsetSpec.for_timestamp(at)
        if not (asked := {TopicPartition(*partition): spec for partition in partitions}):
            return {}
        with self.explaining_errors():
            answers = self._admin.list_offsets(
                asked, isolation_level=IsolationLevel.READ_COMMITTED, request_timeout=_TIMEOUT_S
            )
            return {Partition(p.topic, p.partition): a.result().offset for p, a in answers.items()}

    def client_ids(self, group: str) -> list[str]:
        """Of the group's members."""
        answer = self._admin.describe_consumer_groups([group], request_timeout=_TIMEOUT_S)[group]
        if _code(answer) == KafkaError.GROUP_ID_NOT_FOUND:
            return []
        with self.explaining_errors():
            return [member.client_id for member in answer.result().members]


def _code(answer: Any) -> int | None:
    failure = answer.exception()
    return failure and int(failure.args[0].code())
