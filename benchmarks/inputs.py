"""Folders of simulated files, each with other content."""

from pathlib import Path

import numpy as np

from fissura_streaming.simulation import media


def write(what: str, count: int, folder: Path) -> Path:
    folder.mkdir()
    rng = np.random.default_rng(count)
    for number in range(count):
        if what == "taps":
            data = media.recording(rng.choice(media.WIDTHS_MM), 1, rng)
        else:
            data = media.photo(number % 2 == 0, rng)
        (folder / f"{number}.{'wav' if what == 'taps' else 'jpg'}").write_bytes(data)
    return folder
