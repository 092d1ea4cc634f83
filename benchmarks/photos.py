"""The shipped photo model, and the default one trained on SDNET2018 alone."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import torch

import fissura
import fissura_jobs
from benchmarks import public, walls
from benchmarks.shipping import UNSEEN_HALF
from fissura.media.datasets import labelled_files
from fissura.models import inputs, registry, shipped
from fissura.models.scores import scores
from fissura.store.home import Home
from fissura_jobs.networks.building import build
from fissura_jobs.training.recipes import RECIPES

_TEST = "photos/sdnet2018/test"


def tiles(home: Home, model: str, dataset: str) -> None:
    found = fissura_jobs.evaluate(model, dataset=dataset, report=False, home=home)
    assert not found["left_out"]
    for name, some in {model: found, "darkness": found["baseline"]}.items():
        public.row(
            name,
            dataset,
            *(
                f"{key} {some[key]}"
                for key in some
                if key != "classes" and key in found["baseline"]
            ),
        )
    public.row(
        model,
        dataset,
        f"calibration error {found['calibration']['error']}",
        f"unfamiliar {found['unfamiliar']}",
    )


def large_photos(home: Home, scratch: Path) -> None:
    files, path, called = public.manifest(_TEST), scratch / "wall.jpg", []
    made = list(walls.walls(files))
    for wall in made:
        walls.picture(_TEST, files, wall).save(path, quality=95)
        called.append(fissura.inspect(path, home=home)[0]["label"] == "cracked")
    counts = np.array([wall.cracked_tiles for wall in made])
    for name, chosen in {
        "no": counts == 0,
        "1 or more": counts >= 1,
        "1": counts == 1,
        "2": counts == 2,
        "3 or more": counts >= 3,
    }.items():
        share = np.mean(called, where=chosen)
        public.row(
            f"{chosen.sum()} photos with {name} cracked tiles", f"{share:.1%} called cracked"
        )


def without_spectra(home: Home) -> None:
    """Each tile is given another's spectrum. What the score loses, the branch was adding."""
    bundle = registry.load(home, shipped.PHOTO)
    rows = inputs.read_rows(home, "photo", labelled_files(home, "sdnet-test", "photo"))
    others = pc.take(rows["spectra"], np.random.default_rng(0).permutation(len(rows)))
    rows = rows.set_column(rows.column_names.index("spectra"), "spectra", others)
    called = bundle.card.calibration.wholes(bundle.network.run_rows(rows)).argmax(axis=1)
    public.row(
        shipped.PHOTO, "sdnet-test, spectra shuffled", f"f1 {scores(bundle, rows, called)['f1']}"
    )


def tiles_a_second(home: Home) -> None:
    """On one core, from tiles and spectra in memory. The published network gets its best batch."""
    rng, count = np.random.default_rng(0), 16
    image = rng.integers(256, size=(count, 256, 256, 3), dtype=np.uint8)
    ours = registry.load(home, shipped.PHOTO, threads=1).network
    items = {"image": image, "spectrum": rng.integers(256, size=(count, 35, 35), dtype=np.uint8)}
    published = build(RECIPES["dual-input"], 2).eval()
    tensors = torch.tensor(image), torch.randint(256, (count, 127, 127), dtype=torch.uint8)
    torch.set_num_threads(1)
    with torch.inference_mode():
        theirs = max(
            _rate(lambda n=n: published(*(tensor[:n] for tensor in tensors))) * n
            for n in (1, 4, count)
        )
    rate = _rate(lambda: ours.run(items)) * count
    public.row("tiles a second", f"{rate:.0f}", f"published {theirs:.0f}", f"{rate / theirs:.1f}x")


def _rate(work: Callable[[], object]) -> float:
    work()
    start, runs = time.perf_counter(), 0
    while (spent_s := time.perf_counter() - start) < 3:
        work()
        runs += 1
    return runs / spent_s


def of_shipped_model(home: Home, scratch: Path) -> None:
    public.ingest(home, _TEST, "sdnet-test")
    public.ingest(home, "photos/ozgenel", "ozgenel-unseen", UNSEEN_HALF)
    tiles(home, shipped.PHOTO, "sdnet-test")
    tiles(home, shipped.PHOTO, "ozgenel-unseen")
    without_spectra(home)
    large_photos(home, scratch)
    tiles_a_second(home)


def main(scratch: Path) -> None:
    home = Home.at(scratch / "home")
    of_shipped_model(home, scratch)
    public.ingest(home, "photos/sdnet2018/train", "sdnet-train")
    public.ingest(home, "photos/ozgenel", "ozgenel")
    model = fissura_jobs.train("photo", dataset="sdnet-train", home=home)["model"]
    tiles(home, model, "sdnet-test")
    tiles(home, model, "ozgenel")
