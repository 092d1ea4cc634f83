"""A consumer that runs on: how soon readings show, and how it ages."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from confluent_kafka import Producer

import fissura_streaming
from benchmarks.streams.server import make_topic
from benchmarks.timing import FISSURA
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import READINGS
from fissura_streaming import batches, fetching

_GAUGES = 1000
_TICK_S = 0.02


@contextmanager
def _consumer(address: str, topic: str, home: Path) -> Iterator[None]:
    command = [FISSURA, "stream", "run", "--kafka", address, "--topic", topic, "--home", home]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr.readline().startswith(b"Reading")
            yield
        finally:
            process.terminate()


def _messages(gauge: int, time_us: int, count: int) -> Iterator[tuple[bytes, bytes]]:
    """Of the gauges from this one on, all at about one time."""
    for first in range(0, count, _GAUGES):
        when = datetime.fromtimestamp((time_us + first // _GAUGES) / 1e6, UTC).isoformat().encode()
        rest = b'"time": "%s", "opening_mm": 0.42, "temperature_c": 11.5}' % when
        for number in range(gauge + first, gauge + min(first + _GAUGES, count)):
            number %= _GAUGES
            yield (
                b"%d" % number,
                b'{"structure": "B-%d", "sensor": "cm-%d", %s' % (number // 4, number, rest),
            )


@contextmanager
def _sending(address: str, topic: str, per_s: float) -> Iterator[list[int]]:
    """A reading's time is when it was due to be sent. The list holds how many have been."""
    producer = Producer({"bootstrap.servers": address, "queue.buffering.max.messages": 0})
    sent, stop = [0], threading.Event()

    def send() -> None:
        due, count = time.time(), round(per_s * _TICK_S)
        while not stop.wait(due - time.time()):
            for key, value in _messages(sent[0], int(due * 1e6), count):
                producer.produce(topic, value, key)
            producer.poll(0)
            sent[0], due = sent[0] + count, due + _TICK_S
        producer.flush()

    (thread := threading.Thread(target=send)).start()
    try:
        yield sent
    finally:
        stop.set()
        thread.join()


def latency(address: str, folder: Path, per_s: float, length_s: float = 30) -> None:
    home, topic, seen_at = Home(folder / f"latency-{per_s}"), f"latency-{per_s:.0f}", {}
    make_topic(address, topic)

    def look() -> int:
        time.sleep(0.05)
        snapshot = Snapshot(home, READINGS)
        seen_at.setdefault(snapshot.version, time.time())
        return snapshot.count()

    with _consumer(address, topic, home.path):
        with _sending(address, topic, per_s) as sent:
            end = time.monotonic() + length_s
            while time.monotonic() < end:
                look()
        while look() < sent[0]:
            assert time.monotonic() < end + 60, "the consumer did not catch up"
    rows = Snapshot(home, READINGS).read(["time", "revision"])
    visible_s = np.array([*seen_at.values()])[np.searchsorted([*seen_at], rows["revision"])]
    waits_s = visible_s - rows["time"].cast(pa.int64()).to_numpy() / 1e6
    half, most = np.quantile(waits_s, [0.5, 0.99])
    print(f"At {per_s:,.0f} a second: half visible in {half:.2f} s, and 99% in {most:.2f} s.")


def import_beside(address: str, folder: Path, per_s: float, rows: int = 1_000_000) -> None:
    home, topic, file = folder / "beside", "beside", folder / "logger.csv"
    make_topic(address, topic)
    times = np.datetime64("2020-01-01T00:00") + np.arange(rows).astype("timedelta64[m]")
    lines = (f"{when}Z,{0.3 + row % 7 / 1000}\n" for row, when in enumerate(times))
    file.write_text("time,opening_mm\n" + "".join(lines))

    def load(home: Path) -> float:
        start = time.perf_counter()
        command = [FISSURA, "import", "readings", file, "--structure", "X", "--home", home]
        assert json.loads(subprocess.check_output([*command, "--json"]))["added"] == rows
        return time.perf_counter() - start

    alone_s = load(folder / "alone")
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(_consumer(address, topic, home))
        stack.enter_context(_sending(address, topic, per_s))
        time.sleep(3)
        beside_s = load(home)
    print(f"An import of {rows:,} rows: {alone_s:.1f} s alone, and {beside_s:.1f} s", end=" ")
    print(f"beside two consumers that take {per_s:,.0f} messages a second.")


def ageing(address: str, folder: Path, commits: int = 10_000, each: int = 100) -> None:
    """The whole consumer, in this process, with its wait for a fuller batch cut short."""
    topic, home = "ageing", Home(folder / "ageing")
    make_topic(address, topic)
    producer = Producer({"bootstrap.servers": address, "linger.ms": 1})
    stop, spent_s, resident = threading.Event(), list[float](), list[int]()
    store, first_us = batches.store, int((time.time() - commits * 60) * 1e6)

    def send() -> None:
        for key, value in _messages(0, first_us + len(spent_s) * 60_000_000, each):
            producer.produce(topic, value, key)
        producer.flush()

    def timed(*arguments: object) -> batches.Outcome:
        start = time.perf_counter()
        outcome = store(*arguments)
        spent_s.append(time.perf_counter() - start)
        resident.append(psutil.Process().memory_info().rss)
        stop.set() if len(spent_s) == commits else send()
        return outcome

    batches.store, fetching._BATCH_S = timed, 0
    send()
    result = fissura_streaming.run(kafka=address, topics=topic, stop=stop, home=home)
    assert Snapshot(home, READINGS).version >= commits
    for name, part in (("first", slice(1000)), ("last", slice(-1000, None))):
        commit_ms, memory_mb = np.mean(spent_s[part]) * 1e3, max(resident[part]) / 1e6
        print(f"The {name} 1,000 commits: {commit_ms:.1f} ms each, and up to {memory_mb:.0f} MB.")
    print(f"{result['stored']:,} readings, and at most {max(resident) / 1e6:.0f} MB on the way.")
