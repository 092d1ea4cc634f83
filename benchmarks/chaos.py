"""Numbered messages through two consumers, while everything around them fails."""

import json
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq
from confluent_kafka import Producer
from deltalake import DeltaTable

from benchmarks.streams.server import Kafka, make_topic
from benchmarks.timing import FISSURA

TOPIC = "fissura.numbered"
FAULTS = ["kill"] * 24 + ["rebalance", "pause", "store"] * 3 + ["broker"]
_SESSION_S = 3
_SENSORS = 64


class Consumers:
    def __init__(self, kafka: Kafka, folder: Path) -> None:
        self.home, self.log = folder / "home", list[str]()
        config = folder / "client.properties"
        config.write_text(f"session.timeout.ms={_SESSION_S * 1000}\nheartbeat.interval.ms=300")
        self.command = [FISSURA, "stream", "run", "--kafka", kafka.address, "--topic", TOPIC]
        self.command += ["--kafka-config", config, "--home", self.home]
        self.running: list[subprocess.Popen[str]] = []

    def start(self) -> None:
        """Returns once it has its share of the partitions."""
        process = subprocess.Popen(
            self.command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
        )
        self.running.append(process)
        joined = threading.Event()

        def listen() -> None:
            for line in process.stderr or ():
                self.log.append(line)
                if line.startswith("Reading"):
                    joined.set()

        threading.Thread(target=listen, daemon=True).start()
        assert joined.wait(90), "".join(self.log[-20:])

    def end(self, process: "subprocess.Popen[str]", how: signal.Signals) -> int:
        assert process.poll() is None, "".join(self.log[-20:])
        self.running.remove(process)
        process.send_signal(how)
        return process.wait(60)


def run(kafka: Kafka, folder: Path, count: int, faults: Sequence[str], seed: int) -> list[str]:
    """Checks that each number is stored once, and returns what the consumers logged."""
    rng = random.Random(seed)
    make_topic(kafka.address, TOPIC)
    producer = Producer(
        {"bootstrap.servers": kafka.address, "enable.idempotence": True, "log_level": 0}
    )
    consumers, faults = Consumers(kafka, folder), rng.sample(faults, len(faults))
    try:
        consumers.start()
        consumers.start()
        for step, fault in enumerate(faults):
            numbers = range(count * step // len(faults), count * (step + 1) // len(faults))
            sending = threading.Thread(target=_send, args=(producer, numbers))
            sending.start()
            time.sleep(rng.uniform(0.3, 1.5))
            _inflict(fault, kafka, consumers, rng.choice(consumers.running))
            sending.join()
        assert producer.flush(120) == 0
        deadline = time.monotonic() + 120
        while len(_stored(consumers.home, "readings", "opening_mm")) < count:
            assert time.monotonic() < deadline, "".join(consumers.log[-20:])
            time.sleep(0.5)
        for process in list(consumers.running):
            assert consumers.end(process, signal.SIGTERM) in (0, 1)
    finally:
        for process in consumers.running:
            process.kill()
    subprocess.run([*consumers.command, "--until-idle"], capture_output=True)
    stored = Counter(round(mm * 1e6) for mm in _stored(consumers.home, "readings", "opening_mm"))
    assert stored == Counter(range(count))
    bad = Counter(_stored(consumers.home, "rejects", "payload"))
    assert bad == Counter(b"bad %d" % number for number in range(0, count, 500))
    assert not any("Traceback" in line for line in consumers.log), "".join(consumers.log)
    return consumers.log


def _send(producer: Producer, numbers: range) -> None:
    """Over two seconds or so. One in fifty is sent twice, and a few bad ones go between."""
    for number in numbers:
        sensor = f"s{number % _SENSORS}"
        when = time.strftime("%FT%TZ", time.gmtime(1.7e9 + number // _SENSORS * 60))
        fields = {"structure": "B", "sensor": sensor, "time": when, "opening_mm": number / 1e6}
        values = [json.dumps(fields).encode()] * (1 + (number % 50 == 0))
        for value in values + [b"bad %d" % number] * (number % 500 == 0):
            producer.produce(TOPIC, value, sensor)
        if number % (len(numbers) // 100) == 0:
            producer.poll(0)
            time.sleep(0.02)


def _inflict(
    fault: str, kafka: Kafka, consumers: Consumers, victim: "subprocess.Popen[str]"
) -> None:
    if fault == "kill":
        consumers.end(victim, signal.SIGKILL)
        consumers.start()
    elif fault == "rebalance":
        consumers.start()
        assert consumers.end(victim, signal.SIGTERM) in (0, 1)
    elif fault == "pause":
        victim.send_signal(signal.SIGSTOP)
        time.sleep(2 * _SESSION_S)
        victim.send_signal(signal.SIGCONT)
    elif fault == "store":  # As on a full disk, files break off in the middle.
        for largest in (700, resource.RLIM_INFINITY):
            for process in consumers.running:
                limits = (largest, resource.RLIM_INFINITY)
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
            time.sleep(2)
    else:
        kafka.stop()
        kafka.start()


def _stored(home: Path, table: str, column: str) -> list:
    """Straight from the table's files, so that nothing hides a row that was stored twice."""
    files = DeltaTable(home / "tables" / table).file_uris()
    return pq.read_table(files, columns=[column])[column].to_pylist() if files else []


def main(folder: Path) -> None:
    count, seed, started = 200_000, random.randrange(1000), time.monotonic()
    print(f"Seed {seed}", file=sys.stderr)
    with Kafka(folder / "kafka") as kafka:
        log = run(kafka, folder, count, FAULTS, seed)
    fenced, waited = (sum(words in line for line in log) for words in ("taken over", "Waiting"))
    print(f"Each of {count:,} numbers was stored once, through {dict(Counter(FAULTS))}.")
    print(f"{fenced} writes were fenced off and {waited} outages waited out.")
    print(f"It took {time.monotonic() - started:.0f} s.")
