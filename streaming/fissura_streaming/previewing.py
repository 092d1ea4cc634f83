"""A dry run: what a few messages of each topic would be stored as."""

from contextlib import closing

import msgspec
from confluent_kafka import Message

from fissura.errors import FissuraError
from fissura.media.extracting import Media, extract
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_streaming.batches import media_item
from fissura_streaming.broker import LATEST, Broker, Partition, Position
from fissura_streaming.feeds import Feed
from fissura_streaming.fetching import Fetcher
from fissura_streaming.offsets import offsets_at
from fissura_streaming.rejecting import source

_MESSAGES = 20
_WAIT_S = 10
_SHOWN_BYTES = 300


def preview(
    home: Home, broker: Broker, feed: Feed, start: Position, group: str | None
) -> tuple[int, list[Row], list[str]]:
    """How many messages were read, their rows, and why any would be rejected. Writes nothing."""
    count, rows, notes = 0, [], []
    for name, topic in broker.topics(feed.kinds).items():
        messages = _first(broker, topic.partitions, start, group or "fissura-dry-run")
        count += len(messages)
        if (kind := feed.kinds[name]) == "reading":
            readings, places, reasons = feed.formats(home).decode(messages)
            for place, row in zip(places, readings.to_pylist(), strict=True):
                rows.append({"message": source(messages[place]), **row})
            for place, reason in sorted(reasons.items()):
                begins = (messages[place].value() or b"")[:_SHOWN_BYTES]
                notes.append(f"Would reject {source(messages[place])}: {reason}: {begins!r}")
            continue
        for message in messages:
            try:
                item, data = media_item(kind, message)
                for reason in extract(kind, [Media(*item.key, data)])[1].errors.values():
                    raise FissuraError(reason)
                rows.append({"message": item.source, "kind": kind, **item.fields})
            except FissuraError as error:
                notes.append(f"Would reject {source(message)}: {error}")
    stated = [{name: v for name, v in row.items() if v is not None} for row in rows]
    return count, msgspec.to_builtins(stated), notes


def _first(
    broker: Broker, partitions: list[Partition], start: Position, group: str
) -> list[Message]:
    ends = broker.offsets(partitions, LATEST)
    messages: list[Message] = []
    with (
        broker.explaining_errors(),
        closing(Fetcher(broker, group, offsets_at(broker, partitions, start))) as fetcher,
    ):
        # From the latest position there is nothing to show but what comes next.
        until = None if fetcher.reached(ends) and any(ends.values()) else ends
        while len(messages) < _MESSAGES and fetcher.silent_s < _WAIT_S:
            messages += fetcher.batch(until, _MESSAGES - len(messages)).messages
            if fetcher.reached(ends) and (until or messages):
                break
    return messages
