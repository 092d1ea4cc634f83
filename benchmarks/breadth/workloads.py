"""A folder with a home and one of each kind of input, all simulated."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from benchmarks import gauges, loggers, portfolios
from benchmarks.speed import inputs
from benchmarks.streams.backlogs import MAPPING
from fissura_streaming.simulation.cracks import stable_crack

HOME = "fissura-data"
SCALES = (1, 10)


def make(demo: Path, folder: Path, scale: int) -> Path:
    """Every count here is that of the small one, times `scale`."""
    portfolios.add_to_copy(demo, folder / HOME, 100 * scale)
    for what, count in (("taps", 1000), ("tiles", 200)):
        half = count * scale // 2
        for number, label in enumerate(("sound", "cracked")):
            inputs.write(what, half, folder / what / label, first=number * half)
    inputs.write("12 MP", 2 * scale, folder / "photos")
    inputs.write("taps", 100 * scale, folder / "new-taps")
    inputs.write("tiles", 100 * scale, folder / "new-tiles")
    inputs.packed(inputs.write("taps", 300 * scale, folder / "upload"), ".zip")
    loggers.wide(folder / "logger.csv", 100_000 * scale)
    loggers.wide(folder / "week.csv", 20_000 * scale)
    gauges.write({f"g-{n}": stable_crack(n, 365, 24) for n in range(scale)}, folder / "year.csv")
    new = range(1000 * scale)
    texts = {
        "structures.csv": ["structure,name,latitude,longitude"]
        + [f"N-{n},Simulated culvert {n},{47 + n / 1e4},{8 + n % 97 / 50}" for n in new],
        "cracks.csv": ["structure,crack,sensor,width_mm"] + [f"N-{n},wall,cm-1,0.1" for n in new],
        "events.csv": ["structure,sensor,time,kind"]
        + [f"{portfolios.name(n)},cm-1,{portfolios.midway()},rezero" for n in range(20 * scale)],
        "sweep.toml": ["trials = 2", "[fixed]", "epochs = 2", "[search]", "batch = [32, 64]"],
        "right.toml": [MAPPING],
        "wrong.toml": [MAPPING.replace('"time"', '"when"')],
    }
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines))
    inputs.settle()
    return folder


@contextmanager
def working_on(workload: Path) -> Iterator[Path]:
    """In a folder that has its inputs, and a copy of its home."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(workload / HOME, HOME)
        for given in workload.iterdir():
            if given.name != HOME:
                Path(given.name).symlink_to(given)
        yield Path(folder)
