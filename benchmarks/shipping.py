"""Trains the photo model that ships, and puts it in the package."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

import fissura_jobs
from benchmarks import public
from fissura.models import registry, shipped
from fissura.models.bundle import CARD
from fissura.store.home import Home
from fissura_jobs.documents import write_json

DATASET = "SDNET2018 and Özgenel"
LEARNT_HALF, UNSEEN_HALF = slice(0, None, 2), slice(1, None, 2)
_EPOCHS = 45


def main(scratch: Path) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    home = Home.at(scratch / "home")
    public.ingest(home, "photos/sdnet2018/train", DATASET)
    public.ingest(home, "photos/ozgenel", DATASET, LEARNT_HALF)
    trained = fissura_jobs.train("photo", dataset=DATASET, epochs=_EPOCHS, ray=False, home=home)
    bundle = registry.load(home, trained["model"])
    shutil.copytree(bundle.folder, shipped.FOLDER, dirs_exist_ok=True)
    write_json(
        shipped.FOLDER / CARD, replace(bundle.card, data_version={})
    )  # Of a home that is now gone.
    print(f"Before you release it, give {shipped.PHOTO} the next number and measure it again.")
