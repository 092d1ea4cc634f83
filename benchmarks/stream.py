"""The consumer's speed, delay and ageing, on simulated gauges and taps."""

import multiprocessing
from pathlib import Path

from benchmarks.streams import backlogs, running
from benchmarks.streams.server import Kafka
from benchmarks.timing import FISSURA, timed

# Gauges, days, and readings a day.
BACKLOGS = ((10, 7, 1440), (100, 7, 1440), (100, 60, 144), (50, 365, 24), (1000, 2, 288))


def main(folder: Path) -> None:
    timed([FISSURA, "demo", "--no-serve", "--home", folder / "demo"])
    with Kafka(folder / "kafka") as kafka:
        print("| backlog | messages | Fissura | baseline | ratio |\n" + "| --- " * 5 + "|")
        top_per_s = max(backlogs.readings(kafka.address, folder, *sizes) for sizes in BACKLOGS)
        backlogs.readings(kafka.address, folder, *BACKLOGS[1], mapped=True)
        for count in (1000, 10_000):
            backlogs.taps(kafka.address, folder, folder / "demo", count)
        for per_s in (top_per_s / 2, 100):
            running.latency(kafka.address, folder, per_s)
        running.import_beside(kafka.address, folder, top_per_s / 4)
        with multiprocessing.get_context("spawn").Pool(1) as fresh:  # For its memory alone.
            fresh.apply(running.ageing, (kafka.address, folder))
