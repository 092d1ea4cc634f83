"""The same work with its files and its home on a disk, and in an S3 server on the same cores."""

import os
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from benchmarks.seaweed import BUCKET, seaweed
from benchmarks.speed import inputs
from benchmarks.speed.sides import heading, row
from benchmarks.timing import FISSURA, timed
from benchmarks.two_nodes import two_nodes
from fissura.readings.frontier import Frontier
from fissura.readings.storing import store_readings
from fissura.store import places
from fissura.store.home import Home
from fissura.store.tables import READINGS


def main(scratch: Path) -> None:
    """It leaves the process as it found it, since other parts start a Ray of their own."""
    (scratch / "server").mkdir()
    with seaweed(scratch / "server") as variables, patch.dict(os.environ):
        os.environ.update(variables)
        sides = scratch, places.at(f"s3://{BUCKET}")
        inputs.write("tiles", 5000, scratch / "tiles")
        inputs.packed(inputs.write("taps", 10_000, scratch / "taps"), ".zip")
        for name in ["taps.zip", *(f"tiles/{name}" for name in places.names(scratch / "tiles"))]:
            places.put(sides[1] / name, (scratch / name).read_bytes())
        inputs.settle()
        heading("work", "on a disk", "in S3")
        for work, name in (("5,000 tiles", "tiles"), ("10,000 taps in one zip", "taps.zip")):
            commands = [
                [FISSURA, "ingest", str(s / name), "--home", str(s / "home")] for s in sides
            ]
            row(f"ingest {work}", *map(timed, commands))
        row(
            "score those tiles",
            *(timed([FISSURA, "score", "--home", str(s / "home")]) for s in sides),
        )
        row("commit 100 readings", *(f"{_commit_ms(Home(s / 'home')):.0f} ms" for s in sides))
        with two_nodes(variables) as nodes:
            os.environ.update(nodes["variables"])
            submit = [FISSURA.with_name("ray"), "job", "submit", "--address", nodes["jobs"], "--"]
            ways = {
                "by address": ([], ["--ray-address", nodes["address"]]),
                "with `ray job submit`": (submit, []),
            }
            for number, (way, (before, after)) in enumerate(ways.items()):
                homes = ((str(s / "tiles"), "--home", str(s / f"home-{number}")) for s in sides)
                commands = [[*before, FISSURA, "ingest", *own, *after] for own in homes]
                row(
                    f"ingest the tiles on two nodes, {way}",
                    *(f"{timed(c).seconds:.1f} s" for c in commands),
                )


def _commit_ms(home: Home) -> float:
    times, frontier = [], Frontier()
    for minute in range(200):
        at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)
        rows = [
            {"structure": "B", "sensor": str(n), "time": at, "opening_mm": 1} for n in range(100)
        ]
        start = time.perf_counter()
        store_readings(home, READINGS.rows(rows), frontier=frontier)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.mean(times)
