"""What the owner of the demo's simulated bridges says of them, and two photos of one crack."""

import io
from datetime import UTC, datetime, timedelta

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import fissura
from fissura.media.archives import Upload
from fissura.media.descriptions import Options
from fissura.media.uploading import ingest_uploads
from fissura.store.home import Home
from fissura_streaming.simulation import bridges, media

# In the open sea, where they cannot be taken for real ones.
_PLACES = (55.66, 2.4), (55.58, 3.1), (55.45, 2.7), (55.37, 3.2), (55.5, 3.7), (55.7, 3.5)
_MM_PER_PX = 0.12
# Days ago, and about the width that the first gauge showed then.
_PHOTOS = {400: 0.31, 30: 0.43}
_FINER = 8  # Drawn this much larger, so that a width need not be whole pixels.


def register_bridges(home: Home) -> None:
    for (structure, name), (north, east) in zip(bridges.NAMES.items(), _PLACES, strict=True):
        fissura.set_structure(
            structure, name=name, latitude=north, longitude=east, simulated=True, home=home
        )
    for g in bridges.GAUGES:
        fissura.set_crack(
            g.structure,
            g.crack,
            sensor=g.sensor,
            width_mm=g.width_mm,
            limit_mm=g.limit_mm,
            home=home,
        )
    for structure, crack, _ in bridges.INSPECTED:
        fissura.set_crack(structure, crack, home=home)


def add_repeat_photos(home: Home) -> None:
    uploads, manifest = [], ["path,date,simulated"]
    for number, (days, width_mm) in enumerate(_PHOTOS.items(), 1):
        uploads.append(Upload(f"simulated-visit-{number}.jpg", _photo(width_mm)))
        manifest.append(f"{uploads[-1].name},{datetime.now(UTC).date() - timedelta(days)},true")
    uploads.append(Upload("manifest.csv", "\n".join(manifest).encode()))
    gauge = bridges.GAUGES[0]
    options = Options(structure=gauge.structure, crack=gauge.crack, mm_per_px=_MM_PER_PX)
    ingest_uploads(home, uploads, "simulated-visits", options)


def _photo(width_mm: float) -> bytes:
    """Always the same wall and the same crack."""
    rng = np.random.default_rng(1)
    wall = Image.open(io.BytesIO(media.photo(False, rng)))
    headings = 0.8 + np.convolve(rng.normal(0, 0.16, 170), np.ones(11), "valid")
    path = (np.cumsum(2.5 * np.exp(1j * (headings + rng.normal(0, 0.5, 160)))) + 10j) * _FINER
    widths_px = rng.uniform(0.8, 1.2, len(path)) * width_mm / _MM_PER_PX * _FINER
    crack = Image.new("L", (wall.width * _FINER, wall.height * _FINER))
    for start, end, width_px in zip(path, path[1:], widths_px, strict=False):
        ImageDraw.Draw(crack).line(
            (start.real, start.imag, end.real, end.imag), 215, round(width_px)
        )
    wall.paste("black", mask=crack.reduce(_FINER).filter(ImageFilter.GaussianBlur(0.6)))
    file = io.BytesIO()
    wall.save(file, "JPEG", quality=92)
    return file.getvalue()
