"""Keeping bad messages whole, so that they can be tried again."""

from typing import Any, NamedTuple, Protocol

import msgspec

from fissura.store.home import Home
from fissura.store.tables import REJECTS, Row
from fissura.store.writes import add_new
from fissura_streaming.broker import Partition

_LONGEST_REASON = 500


class Record(Protocol):
    """A message, from Kafka or from the rejects table."""

    def topic(self) -> Any: ...
    def partition(self) -> Any: ...
    def offset(self) -> Any: ...
    def key(self) -> Any: ...
    def value(self) -> Any: ...
    def headers(self) -> Any: ...


class Kept(NamedTuple):
    row: Row

    def topic(self) -> Any:
        return self.row["topic"]

    def partition(self) -> Any:
        return self.row["partition"]

    def offset(self) -> Any:
        return self.row["offset"]

    def key(self) -> Any:
        return self.row["key"]

    def value(self) -> Any:
        return self.row["payload"]

    def headers(self) -> Any:
        return msgspec.msgpack.decode(self.row["headers"])


def source(record: Record) -> str:
    return f"{record.topic()}/{record.partition()}@{record.offset()}"


def headers_of(record: Record) -> list[tuple[str, bytes | None]]:
    try:
        return list(record.headers() or ())
    except (SystemError, UnicodeDecodeError):  # A name that is not UTF-8, against Kafka's rules.
        return []


def reject_row(record: Record, kind: str, topic_id: str, reason: str) -> Row:
    return {
        "source": source(record),
        "reason": reason.encode(errors="replace").decode()[:_LONGEST_REASON],
        "topic_id": topic_id,
        "topic": record.topic(),
        "partition": record.partition(),
        "offset": record.offset(),
        "kind": kind,
        "key": record.key(),
        "headers": msgspec.msgpack.encode(headers_of(record)),
        "payload": record.value(),
    }


def record_loss(home: Home, partition: Partition, topic_id: str, offset: int, reason: str) -> bool:
    """False if it was known."""
    row = {"topic": partition.topic, "partition": partition.number, "offset": offset}
    row |= {"source": f"{partition.topic}/{partition.number}@{offset}", "reason": reason}
    return bool(
        add_new(home, REJECTS, REJECTS.rows([row | {"topic_id": topic_id, "kind": "lost"}]))
    )
