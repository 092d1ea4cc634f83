"""Trains the outline model that ships, and puts it in the package."""

import logging
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import public
from benchmarks.shipping import DATASET, LEARNT_HALF
from fissura.models import shipped
from fissura.models.bundle import CARD
from fissura_jobs.documents import write_json
from fissura_jobs.outlining.exporting import export
from fissura_jobs.outlining.network import OutlineNet
from fissura_jobs.outlining.training import train

RECIPE = {"steps": 11_000, "batch": 16, "seed": 0}
_OF_SDNET = {"sound": 3200, "cracked": 1500}


def tiles(label: str) -> list[np.ndarray]:
    sdnet, ozgenel = "photos/sdnet2018/train", "photos/ozgenel"
    chosen = {
        sdnet: public.manifest(sdnet)
        .query("label == @label")
        .sample(_OF_SDNET[label], random_state=0),
        ozgenel: public.manifest(ozgenel)[LEARNT_HALF].query("label == @label"),
    }
    return [
        np.asarray(Image.open(public.folder(name) / path).convert("RGB"))
        for name, files in chosen.items()
        for path in files["path"]
    ]


def ship(network: OutlineNet, sound: list[np.ndarray], outlined: int) -> None:
    export(network, sound, shipped.OUTLINE_FOLDER)
    card = {
        "kind": "outline",
        "input": "image: one 8-bit RGB picture, as [1, height, width, 3]; 32 divides both sides",
        "output": "planes: each pixel's probability of a crack, then that of the edge of clutter",
        "dataset": f"{DATASET}, with simulated cracks and clutter",
        "sound_tiles": len(sound),
        "model_labelled_tiles": outlined,
        "recipe": RECIPE,
        "created": datetime.now(UTC),
    }
    write_json(shipped.OUTLINE_FOLDER / CARD, card)


def main(scratch: Path) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sound = tiles("sound")
    network, outlined = train(sound, tiles("cracked"), **RECIPE)
    ship(network, sound, outlined)
    print(f"Before you release it, give {shipped.OUTLINE} the next number and measure it again.")
