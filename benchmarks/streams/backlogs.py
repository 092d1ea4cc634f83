"""Whole commands that drain a backlog, side by side, with their outputs checked."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from confluent_kafka import Producer

from benchmarks import peers
from benchmarks.streams.server import make_topic
from benchmarks.timing import FISSURA, Command
from fissura.cracks import queries
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FINDINGS
from fissura_streaming.simulation import media
from fissura_streaming.simulation.cracks import stable_crack

_REPEATS = 3
MAPPING = """
structure = "structure"
sensor = "sensor"
time = "time"
opening = "opening_mm"
unit = "mm"
temperature = "temperature_c"
"""


def send(address: str, topic: str, messages: Iterable[tuple[str, bytes]]) -> int:
    make_topic(address, topic)
    producer, count = Producer({"bootstrap.servers": address, "linger.ms": 50}), 0
    for count, (key, value) in enumerate(messages, 1):
        producer.produce(topic, value, key, headers={"structure": key} if "taps" in topic else None)
        if count % 20_000 == 0:
            producer.flush()
    producer.flush()
    return count


def readings(
    address: str, folder: Path, gauges: int, days: int, per_day: int, mapped: bool = False
) -> float:
    """Returns Fissura's messages a second. One message in twenty is a repeat."""
    series = [stable_crack(gauge, days, per_day) for gauge in range(gauges)]

    def messages() -> Iterable[tuple[str, bytes]]:
        for row in range(days * per_day):
            for gauge, own in enumerate(series):
                fields = {
                    "structure": f"B-{gauge // 4}",
                    "sensor": f"cm-{gauge}",
                    "time": time.strftime("%FT%TZ", time.gmtime(own["time_s"][row])),
                    "opening_mm": own["mm"][row],
                    "temperature_c": own["temperature_c"][row],
                }
                yield from [(f"cm-{gauge}", json.dumps(fields).encode())] * (1 + (row % 20 == 0))

    topic, unique = f"readings-{gauges}-{days}-{per_day}-{mapped}", gauges * days * per_day
    (mapping := folder / "mapping.toml").write_text(MAPPING)
    options = ["--mapping", mapping] * mapped
    count, times = send(address, topic, messages()), []
    for repeat in range(_REPEATS):
        home, other = folder / f"{topic}-home{repeat}", folder / f"{topic}-quix{repeat}"
        ours_s, ours = _timed([*_drain(address, home), "--topic", topic, *options])
        theirs_s, theirs = _timed([*peers.command("quix", address, topic, unique, other)])
        assert ours["stored"] == theirs["stored"] == unique
        rates = {row["sensor"]: row["rate_mm_per_year"] for row in queries.assessments(Home(home))}
        assert rates.keys() == theirs["rates"].keys()
        assert all(abs((rates[s] or 0) - (theirs["rates"][s] or 0)) < 1e-6 for s in rates)
        times.append((ours_s, theirs_s))
    return _row(
        f"{gauges:,} gauges, {per_day:,} a day for {days} days{', mapped' * mapped}", count, times
    )


def taps(address: str, folder: Path, model_home: Path, count: int) -> None:
    rng, topic, times = np.random.default_rng(count), f"taps-{count}", {"torch": [], "fissura": []}
    recordings = (media.recording(rng.choice(media.WIDTHS_MM), 1, rng) for _ in range(count))
    send(address, topic, ((f"B-{number % 50}", data) for number, data in enumerate(recordings)))
    for repeat in range(_REPEATS):
        home = shutil.copytree(model_home, folder / f"{topic}-home{repeat}")
        ours_s, _ = _timed([*_drain(address, home), "--tap-topic", topic])
        ours = Snapshot(Home(home), FINDINGS).read(["sha256", "label"]).to_pylist()
        for scorer, pairs in times.items():
            other = folder / f"{topic}-{scorer}{repeat}"
            loop = [sys.executable, "-m", "benchmarks.streams.tap_loop", address, topic, str(count)]
            pairs.append((ours_s, _timed([*loop, model_home, other, scorer])[0]))
            theirs = pq.read_table(other, columns=["sha256", "label"]).to_pylist()
            assert len(theirs) == count
            same = {tuple(row.values()) for row in theirs} & {tuple(row.values()) for row in ours}
            assert len(same) > 0.99 * count  # Two resamplers agree closely, not exactly.
    for scorer, pairs in times.items():
        _row(f"taps, against a loop on {scorer}'s functions", count, pairs)


def _drain(address: str, home: Path) -> Command:
    return [FISSURA, "stream", "run", "--kafka", address, "--until-idle", "--json", "--home", home]


def _timed(command: Command) -> tuple[float, dict]:
    start = time.perf_counter()
    output = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, json.loads(output or "{}")


def _row(work: str, count: int, times: list[tuple[float, float]]) -> float:
    ours_s, theirs_s = map(statistics.median, zip(*times, strict=True))
    figures = f"{count:,} | {ours_s:.1f} s | {theirs_s:.1f} s | {theirs_s / ours_s:.1f}x"
    print(f"| {work} | {figures} |", flush=True)
    return count / ours_s
