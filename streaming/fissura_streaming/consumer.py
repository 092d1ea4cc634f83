"""The consumer: store what arrives, score it, and assess the cracks that it concerns."""

import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import NotRequired, TypedDict

from fissura.errors import FissuraError
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FILES, READINGS, Row
from fissura_streaming.broker import Broker
from fissura_streaming.decoding import Decoder
from fissura_streaming.feeds import Feed
from fissura_streaming.lanes import Lane, Plan
from fissura_streaming.mappings import save_mapping
from fissura_streaming.membership import check_group, own_name
from fissura_streaming.messages import KINDS
from fissura_streaming.offsets import has_read, start_position
from fissura_streaming.outages import OUTAGES, Patience
from fissura_streaming.previewing import preview
from fissura_streaming.scoring import Scorer
from fissura_streaming.upkeep import Upkeep

log = logging.getLogger(__name__)


class Consumed(TypedDict):
    """`consumed` counts messages, and the next two readings or files.

    `rejected` counts bad messages, conflicting readings and stretches that the broker has lost.
    """

    consumed: int
    stored: int
    duplicates: int
    rejected: int
    understood: NotRequired[list[Row]]
    notes: NotRequired[list[str]]


def run(
    *,
    kafka: str | Broker,
    kafka_config: str | os.PathLike[str] | None = None,
    topics: str | Sequence[str] = (),
    tap_topics: str | Sequence[str] = (),
    photo_topics: str | Sequence[str] = (),
    mapping: str | os.PathLike[str] | None = None,
    decoder: str | Decoder | None = None,
    group: str | None = None,
    start: str | None = None,
    rewind: bool = False,
    until_idle: bool = False,
    dry_run: bool = False,
    stop: threading.Event | None = None,
    home: HomeLike = None,
) -> Consumed:
    """Consume until `stop` is set or, with `until_idle`, up to where the topics end now.

    `start` is for topics that the home has not read yet, or with `rewind` for all.
    """
    home, broker, stop = Home.at(home), Broker.at(kafka, kafka_config), stop or threading.Event()
    feed = Feed.of(topics, tap_topics, photo_topics, mapping, decoder)
    position = start_position(start or "earliest")
    if dry_run:
        count, understood, notes = preview(home, broker, feed, position, group)
        counts = Consumed(consumed=count, stored=0, duplicates=0, rejected=len(notes))
        return counts | {"understood": understood, "notes": notes}

    tables = {topic: READINGS if kind == "reading" else FILES for topic, kind in feed.kinds.items()}
    known = [topic for topic, table in tables.items() if has_read(Snapshot(home, table), topic)]
    if start and known and not rewind:
        log.info("Going on where %s left off. --rewind starts at %s.", ", ".join(known), start)
    # A wrong address should fail at once, but a restart in the middle of an outage should not.
    _reach(broker, feed, Patience(stop, None if known and not until_idle else 0), stop)
    home.create()
    home = replace(home, watched=True)
    if group:
        check_group(home, broker, group)
    elif not until_idle:
        group = own_name(home)
    if feed.mapping:
        save_mapping(home, feed.reading_topics, feed.mapping)

    plan = Plan(home, broker, feed.formats(home), Scorer(home), group, position, rewind, until_idle)
    halt = threading.Event()
    lanes = [
        Lane(plan, table, {t: kind for t, kind in feed.kinds.items() if tables[t] is table}, halt)
        for table in dict.fromkeys(tables.values())
    ]
    _work(lanes, Upkeep(plan, lanes), stop, halt)

    def total(name: str) -> int:
        return sum(figures[name] for lane in lanes for figures in lane.figures.values())

    return Consumed(
        consumed=total("consumed"),
        stored=total("stored"),
        duplicates=total("duplicates"),
        rejected=total("rejected"),
    )


def _reach(broker: Broker, feed: Feed, patience: Patience, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            broker.prepare([topic for topic in feed.kinds if topic in KINDS])
            broker.topics(feed.kinds)
            return patience.recovered()
        except FissuraError as error:
            patience.wait(error)
    raise FissuraError(f"Stopped before Kafka at {broker.address} could be reached.")


def _work(lanes: list[Lane], upkeep: Upkeep, stop: threading.Event, halt: threading.Event) -> None:
    """Until the lanes end or `stop` is set. A thread that fails takes the others with it."""
    upkeep.begin()
    with ThreadPoolExecutor(len(lanes) + len(upkeep.chores)) as pool:
        reading = [pool.submit(lane.run) for lane in lanes]
        threads = [*reading, *map(pool.submit, upkeep.chores)]
        try:
            while wait(reading, 0.1).not_done and not stop.is_set():
                if any(thread.done() and thread.exception() for thread in threads):
                    break
        finally:
            halt.set()
            upkeep.stop.set()
    for thread in threads:
        thread.result()
    try:
        upkeep.end(finished=not stop.is_set())
    except OUTAGES as error:
        if not stop.is_set():
            raise
        log.warning("%s. The next run assesses what this one stored.", error)
