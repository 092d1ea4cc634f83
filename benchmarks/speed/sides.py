"""Fissura and a baseline, one after the other, as rows of a table."""

import sys
from pathlib import Path

from benchmarks.timing import Command, Timing, timed

BASELINE = [sys.executable, "-m", "benchmarks.speed.baselines"]


def heading(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compare(work: str, ours: Command, theirs: Command, repeats: int = 1) -> Timing:
    own, other = timed(ours, repeats), timed(theirs, repeats)
    row(work, own, other, f"{other.seconds / own.seconds:.1f}x")
    return own


def size(place: Path) -> int:
    return sum(file.stat().st_size for file in [place, *place.rglob("*")] if file.is_file())
