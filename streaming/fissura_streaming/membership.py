"""A place in a consumer group, which says what partitions are this consumer's to read."""

from collections.abc import Collection

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from fissura.errors import FissuraError
from fissura.store.delta import identity
from fissura.store.home import Home
from fissura.store.tables import CONSUMERS
from fissura_streaming.broker import Broker, Offsets, Partition

_USUAL = {"session.timeout.ms": 10_000, "heartbeat.interval.ms": 1000}
_FIXED = {"enable.auto.commit": False, "partition.assignment.strategy": "roundrobin"}
_REBALANCING = {
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError._ASSIGNMENT_LOST,
}


def own_name(home: Home) -> str:
    """The client id of this home's consumers, and the name of their group unless it is given."""
    return f"fissura-{identity(home, CONSUMERS)}"


def check_group(home: Home, broker: Broker, group: str) -> None:
    if strangers := set(broker.client_ids(group)) - {own_name(home)}:
        raise FissuraError(
            f"The group {group!r} is in use by {min(strangers)!r}, which is no consumer of this "
            "home. Each would get only a part of the messages. Choose another --group."
        )


class Membership:
    """`partitions` is None during a rebalance, and `round` moves with each. It fetches nothing."""

    def __init__(self, home: Home, broker: Broker, group: str, topics: Collection[str]) -> None:
        self.group = group
        self.partitions: list[Partition] | None = None
        self.round = 0
        names = {"group.id": group, "client.id": own_name(home)}
        self._client = Consumer(broker.options(_USUAL, _FIXED | names))
        self._client.subscribe(list(topics), on_assign=self._assigned, on_revoke=self._revoked)

    def close(self) -> None:
        self._client.close()

    def attend(self, wait_s: float = 0) -> None:
        """Take part in a rebalance, if there is one."""
        if (event := self._client.poll(wait_s)) is not None and event.error():
            raise KafkaException(event.error())

    def confirm(self, offsets: Offsets) -> bool:
        """Whether the broker still counts this consumer in. Only then does it take offsets."""
        try:
            self._client.commit(offsets=_listed(offsets), asynchronous=False)
        except KafkaException as failure:
            if failure.args[0].code() in _REBALANCING:
                return False
            raise
        return True

    def tell(self, offsets: Offsets) -> None:
        """For the owner's lag monitors. Fissura itself reads offsets only from its tables."""
        if offsets:
            self._client.commit(offsets=_listed(offsets), asynchronous=True)

    def _assigned(self, client: Consumer, partitions: list[TopicPartition]) -> None:
        client.assign([])
        self.partitions = [Partition(p.topic, p.partition) for p in partitions]
        self.round += 1

    def _revoked(self, *_: object) -> None:
        self.partitions = None
        self.round += 1


def _listed(offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]
