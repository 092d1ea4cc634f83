"""Storing one topic's messages. The commit that carries their offsets always comes last."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import pyarrow.compute as pc
from kafka.consumer.fetcher import ConsumerRecord

from fissura.errors import FissuraError
from fissura.media.extracting import Media
from fissura.media.storing import Item, store_media
from fissura.readings import bounds
from fissura.readings.storing import store_readings
from fissura.store.home import Home
from fissura.store.writes import Marks, Reject, add_rejects
from fissura_streaming import messages

T = TypeVar("T")

# Selects the rows of `files` that came as messages.
STREAMED = pc.match_substring_regex(pc.field("path"), r"^fissura\.\w+/\d+@\d+$")


class Counts(NamedTuple):
    stored: int
    duplicates: int
    rejected: int


def store_reading_messages(home: Home, records: Sequence[ConsumerRecord], marks: Marks) -> Counts:
    latest = bounds.latest()
    readings = _decoded(home, records, lambda record: messages.decode_reading(record.value, latest))
    stored = store_readings(home, messages.readings_table(readings), marks)
    return Counts(
        stored.added, stored.duplicates, len(records) - len(readings) + len(stored.rejected)
    )


def store_media_messages(
    home: Home, kind: str, records: Sequence[ConsumerRecord], marks: Marks
) -> Counts:
    def item(record: ConsumerRecord) -> Item:
        fields = messages.decode_headers(record.headers)
        media = Media.of(fields.pop("dataset", messages.DEFAULT_DATASET), record.value or b"")
        return Item(kind, media, _source(record), fields)

    items = _decoded(home, records, item)
    stored = store_media(home, items, marks=marks, keep_rejected=True)
    return Counts(stored.files, stored.skipped, len(records) - len(items) + len(stored.rejected))


def _decoded(
    home: Home, records: Sequence[ConsumerRecord], decode: Callable[[ConsumerRecord], T]
) -> list[T]:
    """What `decode` makes of each record. Those that it refuses are kept as rejects."""
    decoded, rejects, payloads = [], [], {}
    for record in records:
        try:
            decoded.append(decode(record))
        except FissuraError as error:
            rejects.append(Reject(path=_source(record), reason=str(error)))
            payloads[_source(record)] = record.value
    add_rejects(home, rejects, payloads)
    return decoded


def _source(record: ConsumerRecord) -> str:
    return f"{record.topic}/{record.partition}@{record.offset}"
