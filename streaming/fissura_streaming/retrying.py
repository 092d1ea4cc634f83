"""Trying rejected messages again, from the copies that were kept. It needs no broker."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.store import keys
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home, HomeLike
from fissura.store.tables import REJECTS, TIME
from fissura.store.writes import commit_rows, correct
from fissura_streaming import batches
from fissura_streaming.consumer import Consumed
from fissura_streaming.decoding import Decoder
from fissura_streaming.feeds import Feed
from fissura_streaming.mappings import save_mapping
from fissura_streaming.rejecting import Kept
from fissura_streaming.scoring import Scorer

_AT_ONCE = {"reading": 16_000, "tap": 200, "photo": 8}


def retry(
    *,
    topics: str | Sequence[str] = (),
    mapping: str | os.PathLike[str] | None = None,
    decoder: str | Decoder | None = None,
    home: HomeLike = None,
) -> Consumed:
    """Store the rejected messages of these topics, or of all, that can now be read."""
    home, feed = Home.at(home), Feed.of(topics, mapping=mapping, decoder=decoder)
    waiting = pc.field("replayed").is_null() & keys.among("kind", list(_AT_ONCE))
    waiting &= keys.among("topic", list(feed.kinds)) if topics else pc.scalar(True)
    if feed.mapping:
        save_mapping(home, feed.reading_topics, feed.mapping)
    totals = Consumed(consumed=0, stored=0, duplicates=0, rejected=0)
    for chunk in _chunks(Snapshot(home, REJECTS), waiting):
        kept = [Kept(row) for row in chunk.to_pylist()]
        kind, topic, topic_id = (chunk[name][0].as_py() for name in ("kind", "topic", "topic_id"))
        formats = Feed({topic: kind}, feed.mapping, feed.decoder).formats(home)
        outcome = batches.store(home, batches.Batch(kind, topic_id, kept), formats)
        _record(home, chunk, outcome.rejects)
        totals["consumed"] += len(kept)
        totals["stored"] += outcome.stored
        totals["duplicates"] += outcome.duplicates
        totals["rejected"] += len(outcome.rejects) + outcome.conflicts
    Scorer(home).finish()
    refresh(home)
    return totals


def _chunks(rejects: Snapshot, waiting: pc.Expression) -> Iterator[pa.Table]:
    """Each has some messages of one topic and kind. A wrong mapping rejects millions."""
    version = [*REJECTS.key, "revision"]
    for group in rejects.row_groups(waiting):
        some = group.to_table(REJECTS.schema, filter=waiting, use_threads=False)
        if not len(some):
            continue
        latest = rejects.read(version, within=keys.near(some, REJECTS.key))
        some = some.filter(pc.is_valid(keys.positions(some, latest, version)))
        for alike in some.group_by(["topic", "topic_id", "kind"]).aggregate([]).to_pylist():
            own = some.select(list(REJECTS.columns))
            for name, value in alike.items():
                own = own.filter(pc.field(name) == value)
            own, size = own.sort_by("offset"), _AT_ONCE[alike["kind"]]
            yield from (own.slice(start, size) for start in range(0, len(own), size))


def _record(home: Home, tried: pa.Table, failing: pa.Table) -> None:
    """One that fails for another reason now has a row for that, which takes the old one's place."""
    correct(home, REJECTS, keys.unknown(failing, tried, REJECTS.key).to_pylist())
    done = keys.unknown(tried, failing, REJECTS.key).drop_columns("replayed")
    done = done.append_column("replayed", pa.repeat(pa.scalar(datetime.now(UTC), TIME), len(done)))
    for snapshot in attempts(home, REJECTS):
        if commit_rows(snapshot, done):
            break
