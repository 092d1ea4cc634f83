"""Times whole commands, side by side, on simulated files, and checks that their outputs agree."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import checks, inputs

FISSURA = [Path(sys.executable).with_name("fissura")]
BASELINE = [sys.executable, "-m", "benchmarks.baselines"]
SIZES = {"taps": (500, 20_000), "tiles": (500, 10_000)}

Command = list[str | Path]


def seconds(command: Command, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(done.stderr)
    return statistics.median(times)


def compare(work: str, ours: Command, theirs: Command, repeats: int = 1) -> None:
    ours_s, theirs_s = seconds(ours, repeats), seconds(theirs, repeats)
    print(f"| {work} | {ours_s:.2f} s | {theirs_s:.2f} s | {theirs_s / ours_s:.1f}x |", flush=True)


def main(folder: Path) -> None:
    demo = folder / "demo"
    demo_s = seconds([*FISSURA, "demo", "--no-serve", "--home", demo])
    print(f"The demo took {demo_s:.0f} s.\n\n| work | Fissura | baseline | ratio |")
    print("| --- | --- | --- | --- |")
    for what, counts in SIZES.items():
        for count in counts:
            name = f"{what}-{count}"
            files, home = inputs.write(what, count, folder / name), folder / f"{name}-home"
            shutil.copytree(demo, home)
            features, scores = folder / f"{name}-features", folder / f"{name}-scores"
            compare(
                f"ingest {count:,} {what}",
                [*FISSURA, "ingest", files, "--home", home],
                [*BASELINE, f"ingest_{what}", files, features],
            )
            checks.features(what, home, name, features)
            seconds(
                [
                    *FISSURA,
                    "export",
                    what.replace("tiles", "photos"),
                    folder / "t.parquet",
                    "--home",
                    home,
                ]
            )
            compare(
                f"score {count:,} {what}",
                [*FISSURA, "score", "--home", home],
                [*BASELINE, f"score_{what}", folder / "t.parquet", name, home, scores],
            )
            checks.findings(home, name, scores)
    torch: Command = [sys.executable, "-c", "import torch"]
    compare("`--help`", [*FISSURA, "--help"], torch, repeats=5)
    tile = next((folder / "tiles-500").iterdir())
    compare("inspect a tile", [*FISSURA, "inspect", tile, "--home", demo], torch, repeats=5)
