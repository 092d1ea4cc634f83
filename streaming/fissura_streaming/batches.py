"""Storing a batch of messages. Each step is safe to repeat, and the offsets' commit comes last."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media.extracting import Media
from fissura.media.storing import Item, store_media
from fissura.readings.frontier import Frontier
from fissura.readings.storing import store_readings
from fissura.store.home import Home
from fissura.store.tables import REJECTS
from fissura.store.writes import Progress, Reject, add_new
from fissura_streaming import messages
from fissura_streaming.broker import LARGEST_MESSAGE_BYTES
from fissura_streaming.decoding import Formats
from fissura_streaming.rejecting import Record, headers_of, reject_row, source

_REJECTS_AT_ONCE = 2000


class Batch(NamedTuple):
    """Messages of one topic. `kind` is reading, tap or photo."""

    kind: str
    topic_id: str
    records: Sequence[Record]


class Outcome(NamedTuple):
    """`conflicts` are readings for a stored time with another value. `hashes` are of the files."""

    stored: int
    duplicates: int
    rejects: pa.Table
    conflicts: int = 0
    hashes: Sequence[str] = ()


def store(
    home: Home,
    batch: Batch,
    formats: Formats,
    progress: Progress = None,
    frontier: Frontier | None = None,
) -> Outcome:
    if batch.kind != "reading":
        return _store_media(home, batch, progress)
    decoded = formats.decode(batch.records)
    rejects = _keep(home, batch, decoded.reasons)
    stored = store_readings(home, decoded.readings, progress, frontier=frontier)
    return Outcome(stored.added, stored.duplicates, rejects, len(stored.rejected))


def media_item(kind: str, record: Record) -> tuple[Item, bytes]:
    if len(data := record.value() or b"") > LARGEST_MESSAGE_BYTES:
        raise FissuraError(f"too large: files come in up to {LARGEST_MESSAGE_BYTES >> 20} MiB")
    fields = messages.decode_headers(headers_of(record))
    media = Media.of(fields.pop("dataset", messages.DEFAULT_DATASET), data)
    return Item(kind, media.key, source(record), fields), data


def _store_media(home: Home, batch: Batch, progress: Progress) -> Outcome:
    items, reasons, rejects = [], {}, [REJECTS.rows([])]
    for place, record in enumerate(batch.records):
        try:
            items.append(media_item(batch.kind, record))
        except FissuraError as error:
            reasons[place] = str(error)

    def reject(home: Home, unreadable: list[Reject]) -> None:
        places = {source(r): place for place, r in enumerate(batch.records)} if unreadable else {}
        reasons.update({places[one["path"]]: one["reason"] for one in unreadable})
        rejects.append(_keep(home, batch, reasons))

    stored = store_media(home, items, progress, reject)
    hashes = [item.key[1] for item, _ in items]
    return Outcome(stored.files, stored.skipped, pa.concat_tables(rejects), hashes=hashes)


def _keep(home: Home, batch: Batch, reasons: dict[int, str]) -> pa.Table:
    """A wrong mapping rejects whole batches, so few of them are Python rows at any time."""
    rows = (
        reject_row(batch.records[place], batch.kind, batch.topic_id, reason)
        for place, reason in reasons.items()
    )
    kept = [REJECTS.rows([])]
    while lot := list(islice(rows, _REJECTS_AT_ONCE)):
        kept.append(REJECTS.rows(lot))
    add_new(home, REJECTS, rejects := pa.concat_tables(kept))
    return rejects
