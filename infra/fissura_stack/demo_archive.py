"""The demo's training data: a zip of simulated recordings and photos, with its manifest."""

import zipfile
from pathlib import Path

import numpy as np

from fissura_streaming.simulation import media

_SPECIMENS_A_WIDTH = 8
_TAPS_A_SPECIMEN = 10
_PHOTOS = 300


def write_archive(path: Path) -> None:
    rng = np.random.default_rng(0)
    manifest = ["path,label,simulated"]
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, label: str, data: bytes) -> None:
            archive.writestr(name, data)
            manifest.append(f"{name},{label},true")

        for width_mm in media.WIDTHS_MM:
            for specimen in range(_SPECIMENS_A_WIDTH):
                recording = media.recording(width_mm, _TAPS_A_SPECIMEN, rng)
                add(f"simulated-{width_mm}mm-{specimen}.wav", f"{width_mm}mm", recording)
        for number in range(_PHOTOS):
            cracked = number % 2 == 1
            add(
                f"simulated-{number}.jpg",
                "cracked" if cracked else "sound",
                media.photo(cracked, rng),
            )
        archive.writestr("manifest.csv", "\n".join(manifest))
