"""Times `fissura ingest` beside a plain Ray Data pipeline, on simulated files of many shapes."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed import checks, inputs
from benchmarks.speed.sides import BASELINE, compare, heading, row, size
from benchmarks.timing import FISSURA, timed


class Case(NamedTuple):
    what: str
    count: int
    packed: str = ""
    has_baseline: bool = True

    def __str__(self) -> str:
        what = {"hours": "recordings of an hour"}.get(self.what, self.what)
        what = f"photos of {what}" if what.endswith("MP") else what
        return f"{self.count:,} {what}" + f" in one {self.packed[1:]}" * bool(self.packed)


CASES = (
    Case("taps", 500),
    Case("taps", 10_000),
    Case("taps", 100_000),
    Case("tiny taps", 30_000),
    Case("tiny taps", 300_000, has_baseline=False),
    Case("hours", 2),
    Case("taps", 10_000, ".zip"),
    Case("taps", 10_000, ".tar.gz"),
    Case("tiles", 1000),
    Case("tiles", 10_000),
    Case("12 MP", 200),
    Case("48 MP", 20),
)
_AGAIN_FROM = 10_000  # Files. With fewer, and small ones, a run is mostly its start.


def main(scratch: Path, cases: Sequence[Case] = CASES) -> None:
    heading("ingest", "Fissura", "baseline", "ratio")
    more = []
    for case in cases:
        (folder := scratch / "case").mkdir()
        more.append(_measure(case, folder))
        shutil.rmtree(folder)
    heading("ingest", "tables against the files", "again, with 1% more")
    for cells in more:
        row(*cells)


def _measure(case: Case, folder: Path) -> list[object]:
    kind = "photos" if case.what.endswith(("tiles", "MP")) else "taps"
    # A label, as a folder's name, keeps photos from being measured, which no baseline does.
    files = inputs.write(case.what, case.count, folder / "sound")
    files = inputs.packed(files, case.packed) if case.packed else files
    inputs.settle()
    home, features = folder / "home", folder / "features"
    ours = [FISSURA, "ingest", files, "--label", "sound", "--home", home]
    batch_size = "1" if case.what.endswith(("hours", "MP")) else "64"
    if case.has_baseline:
        first = compare(str(case), ours, [*BASELINE, f"ingest_{kind}", files, features, batch_size])
        checks.features(kind, home, "sound", features)
    else:
        row(case, first := timed(ours), "", "")
    cells: list[object] = [case, f"{size(home / 'tables') / size(files):.2f}x", ""]
    if not case.packed and (case.count >= _AGAIN_FROM or case.what == "12 MP"):
        inputs.write(case.what, case.count // 100, files, first=case.count)
        again = timed(ours)
        cells[2] = f"{again.seconds:.2f} s, {again.seconds / first.seconds:.0%} of the first"
    return cells
