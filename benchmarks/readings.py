"""Whole commands side by side: `import readings` and pandas, `trend` and importing torch."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import gauges, loggers
from benchmarks.public import row
from benchmarks.timing import FISSURA, Command, Timing, timed
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import READINGS
from fissura_streaming.simulation.cracks import stable_crack

_ROWS = (1_000_000, 10_000_000)
_COLUMNS = ["time", "sensor", "opening_mm", "temperature_c"]
_IMPORT = """import fissura, sys
fissura.import_readings(sys.argv[1], structure="B", assess=False, home=sys.argv[2])"""
_ASSESS = """import sys
from fissura.cracks.refreshing import refresh
from fissura.store.home import Home
refresh(Home.at(sys.argv[1]))"""


def main(folder: Path) -> None:
    print("\n| import | command | Python | pandas, plain | pandas, tidied | ratios | assessment |")
    for write in (loggers.tidy, loggers.wide):
        small, large = (_imports(folder, write, rows) for rows in _ROWS)
        times, memory = large.seconds / small.seconds, large.peak_mb / small.peak_mb
        row("ten times the rows", f"{times:.1f}x the time, {memory:.2f}x the memory")

    print("\n| `trend` of a year | command | Python | `import torch` | share of its time |")
    torch = timed([sys.executable, "-c", "import torch"], repeats=5)
    for what, a_day in (("hourly", 24), ("every minute", 24 * 60)):
        file = gauges.write({"g": stable_crack(1, 365, a_day)}, folder / "year.csv")
        command = timed([FISSURA, "trend", file], repeats=5)
        python = timed(
            [sys.executable, "-c", "import fissura, sys; fissura.trend(sys.argv[1])", file],
            repeats=3,
        )
        row(what, *map(str, (command, python, torch)), f"{command.seconds / torch.seconds:.2f}x")


def _imports(folder: Path, write: Callable[[Path, int], Path], rows: int) -> Timing:
    """The command and the plain script take turns three times, and each one's median counts."""
    file, home, out = write(folder / "logger.csv", rows), folder / "home", folder / "out.parquet"

    def ours(command: Command) -> Timing:
        shutil.rmtree(home, ignore_errors=True)
        return timed(command)

    def theirs(how: str) -> Timing:
        return timed([sys.executable, "-m", "benchmarks.readings_in_pandas", how, file, out])

    importing = [
        FISSURA,
        "import",
        "readings",
        file,
        "--structure=B",
        "--no-assess",
        "--home",
        home,
    ]
    turns = [(ours(importing), theirs("plain")) for _ in range(3)]
    command, plain = (sorted(own)[1] for own in zip(*turns, strict=True))
    assert pq.read_metadata(out).num_rows == rows, "pandas lost rows"
    python, tidied = ours([sys.executable, "-c", _IMPORT, file, home]), theirs("tidied")
    _check(home, out)
    assessment = timed([sys.executable, "-c", _ASSESS, home])
    ratios = ", ".join(f"{other.seconds / command.seconds:.2f}x" for other in (plain, tidied))
    times = map(str, (command, python, plain, tidied))
    row(f"{write.__name__}, {rows:,} rows", *times, ratios, str(assessment))
    return command


def _check(home: Path, tidied: Path) -> None:
    ours = keys.in_order(Snapshot(Home.at(home), READINGS).read(_COLUMNS), ["sensor", "time"])
    theirs = pq.read_table(tidied, columns=_COLUMNS)
    assert ours.equals(pa.table(theirs.columns, _COLUMNS).cast(ours.schema)), "the readings differ"
