"""The CPU time of the fold and of one more reading, and how long the commands take."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import fissura
from benchmarks import gauges, peers
from benchmarks.public import row
from benchmarks.timing import FISSURA, timed
from fissura.cracks.refreshing import refresh
from fissura.readings.storing import store_readings
from fissura.store.home import Home
from fissura.store.tables import READINGS
from fissura.trends.following import Setup, follow
from fissura.trends.series import TEMPERATURE, length, moment, take
from fissura_streaming.simulation.cracks import stable_crack

_SENSORS = 10
_LIVE_READINGS = 96


def main(folder: Path) -> None:
    print("\n| work | Fissura | pandas and pycanari | ratio |")
    brezno, series = gauges.file("brezno"), gauges.read("brezno")
    ours_s = statistics.median(_cpu_s(lambda: follow(series, Setup())) for _ in range(5))
    for every, what in (("h", "each reading"), ("D", "daily means")):
        theirs_s = statistics.median(
            peers.run("switching", "seconds", brezno, every) for _ in "123"
        )
        each = (f"{1e6 * s / length(series):.1f} µs" for s in (ours_s, theirs_s))
        row(f"a reading of brezno, pycanari on {what}", *each, f"{theirs_s / ours_s:.1f}x")

    _compare("`trend` of brezno", ["trend", brezno], [brezno], folder)
    million = {f"g{n}": stable_crack(n, 100_000 / 96, 96) for n in range(10)}
    file = gauges.write(million, folder / "million.csv")
    importing = ["import", "readings", file, "--structure", "B"]
    _compare(
        "`import readings`, a million rows", importing, [file, folder / "million.parquet"], folder
    )

    print(f"\n| history | a batch of one reading from each of {_SENSORS} gauges |")
    homes = {years: _with_history(folder, years) for years in (1, 10)}
    seconds = dict.fromkeys(homes, 0.0)
    for _ in range(_LIVE_READINGS):
        for years, step in homes.items():
            seconds[years] += _cpu_s(step)
    for years, total_s in seconds.items():
        row(f"{years} year(s)", f"{1000 * total_s / _LIVE_READINGS:.0f} ms")


def _cpu_s(work: Callable[[], object]) -> float:
    start_s = time.process_time()
    work()
    return time.process_time() - start_s


def _compare(work: str, ours: list[object], theirs: list[object], folder: Path) -> None:
    """Each of our runs has a new home."""
    ours_s = statistics.median(
        timed([FISSURA, *ours, "--home", tempfile.mkdtemp(dir=folder)]).seconds for _ in "123"
    )
    theirs_s = timed(peers.command("switching", "script", *theirs), repeats=3).seconds
    row(work, f"{ours_s:.2f} s", f"{theirs_s:.2f} s", f"{theirs_s / ours_s:.1f}x")


def _with_history(folder: Path, years: int) -> Callable[[], None]:
    """A function that stores and assesses the next hour's readings, as the consumer does."""
    home, past = Home.at(folder / f"{years}-years"), years * 365 * 24
    series = {f"g{n}": stable_crack(n, years * 365 + 5, 24) for n in range(_SENSORS)}
    series = {sensor: own | {"time_s": series["g0"]["time_s"]} for sensor, own in series.items()}
    file = gauges.write({n: take(s, slice(past)) for n, s in series.items()}, folder / "past.csv")
    fissura.import_readings(file, structure="B", home=home)
    hours = iter(range(past, past + _LIVE_READINGS))

    def step() -> None:
        hour = next(hours)
        rows = [
            {"structure": "B", "sensor": sensor, "time": moment(own["time_s"][hour])}
            | {"opening_mm": own["mm"][hour], TEMPERATURE: own[TEMPERATURE][hour]}
            for sensor, own in series.items()
        ]
        store_readings(home, READINGS.rows(rows))
        refresh(home)

    return step
