"""Times `fissura score` beside eager torch under `map_batches`, and the commands that are small."""

import shutil
import sys
from pathlib import Path

from benchmarks.speed import checks, inputs
from benchmarks.speed.sides import BASELINE, compare, heading
from benchmarks.timing import FISSURA, timed

_CASES = (("taps", 500), ("taps", 10_000), ("taps", 100_000), ("tiles", 1000), ("tiles", 10_000))


def main(scratch: Path) -> None:
    demo = scratch / "demo"
    timed([FISSURA, "demo", "--no-serve", "--home", demo])
    heading("work", "Fissura", "baseline", "ratio")
    for what, count in _CASES:
        folder, kind = scratch / "case", what.replace("tiles", "photos")
        files, home = inputs.write(what, count, folder / what), folder / "home"
        table, scores = folder / "table.parquet", folder / "scores"
        shutil.copytree(demo, home)
        timed([FISSURA, "ingest", files, "--home", home])
        timed([FISSURA, "export", kind, table, "--home", home])
        inputs.settle()
        theirs = [*BASELINE, f"score_{kind}", table, what, home, scores]
        compare(f"score {count:,} {what}", [FISSURA, "score", "--home", home], theirs)
        checks.findings(home, what, scores)
        shutil.rmtree(folder)
    torch = [sys.executable, "-c", "import torch"]
    compare("`--help`", [FISSURA, "--help"], torch, repeats=5)
    for what, name in (("tiles", "a tile"), ("taps", "a tap")):
        (file,) = inputs.write(what, 1, scratch / what).iterdir()
        compare(f"`inspect` {name}", [FISSURA, "inspect", file, "--home", demo], torch, repeats=5)
