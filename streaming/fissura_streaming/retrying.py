"""Trying rejected messages again, from the copies that were kept. It needs no broker."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import REJECTS
from fissura.store.writes import correct
from fissura_streaming import batches
from fissura_streaming.consumer import Consumed
from fissura_streaming.decoding import Decoder
from fissura_streaming.feeds import Feed
from fissura_streaming.mappings import save_mapping
from fissura_streaming.rejecting import Kept
from fissura_streaming.scoring import Scorer

_AT_ONCE = {"reading": 20_000, "tap": 200, "photo": 8}
_SAMPLE_EVERY, _SAMPLES_A_RANGE = 1000, 60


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
        rows = Snapshot(home, REJECTS).read(within=keys.near(chunk, REJECTS.key))
        rows = rows.filter(pc.is_valid(keys.positions(rows, chunk, REJECTS.key))).to_pylist()
        kind, topic, topic_id = (rows[0][name] for name in ("kind", "topic", "topic_id"))
        kept = [Kept(row) for row in sorted(rows, key=lambda row: row["offset"])]
        formats = Feed({topic: kind}, feed.mapping, feed.decoder).formats(home)
        outcome = batches.store(home, batches.Batch(kind, topic_id, kept), formats)
        # One that fails for another reason now has a new row, which takes this one's place.
        failing = {(row["source"], row["reason"]) for row in outcome.rejects}
        replayed = [
            {name: row[name] for name in REJECTS.key} | {"replayed": datetime.now(UTC)}
            for row in rows
            if (row["source"], row["reason"]) not in failing
        ]
        again = [row | {"replayed": None} for row in outcome.rejects]
        correct(home, REJECTS, [*replayed, *again])
        totals["consumed"] += len(kept)
        totals["stored"] += outcome.stored
        totals["duplicates"] += outcome.duplicates
        totals["rejected"] += len(outcome.rejects) + outcome.conflicts
    Scorer(home).finish()
    refresh(home)
    return totals


def _chunks(rejects: Snapshot, waiting: pc.Expression) -> Iterator[pa.Table]:
    """Each has the keys of some messages of one topic and kind."""
    for within in _ranges(rejects):
        some = rejects.read([*REJECTS.key, "topic", "kind"], waiting, within=within)
        for group in some.group_by(["topic", "topic_id", "kind"]).aggregate([]).to_pylist():
            own = some
            for name, value in group.items():
                own = own.filter(pc.field(name) == value)
            own, size = own.sort_by("source"), _AT_ONCE[group["kind"]]
            yield from (own.slice(start, size) for start in range(0, len(own), size))


def _ranges(rejects: Snapshot) -> list[pc.Expression]:
    """They cover the table once, in pieces that fit in memory. A wrong mapping rejects millions."""
    sources = (group.to_table(columns=["source"])["source"] for group in rejects.row_groups())
    samples = sorted(one for some in sources for one in some[::_SAMPLE_EVERY].to_pylist())
    firsts, source = ["", *samples[_SAMPLES_A_RANGE::_SAMPLES_A_RANGE]], pc.field("source")
    bounded = [(source >= first) & (source < end) for first, end in pairwise(firsts)]
    return [*bounded, source >= firsts[-1]]
