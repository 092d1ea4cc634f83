"""Folders of simulated files, each with other content."""

import io
import os
import shutil
import tarfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

from fissura_streaming.simulation import media

_KINDS = 200  # So many are simulated in full. The others are those again, in other noise.
_WAV_HEADER = 44


def write(what: str, count: int, folder: Path, first: int = 0) -> Path:
    """`what` is taps, tiny taps, hours, tiles, or photos of so many megapixels, like `12 MP`."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng([count, first])
    if what.endswith("taps"):
        files, suffix = _taps(rng, what == "tiny taps"), "wav"
    elif what == "hours":
        files, suffix = _hours(rng), "wav"
    else:
        files, suffix = _photos(rng, 0 if what == "tiles" else int(what.split()[0])), "jpg"
    for number, data in zip(range(first, first + count), files, strict=False):
        (folder / f"{number}.{suffix}").write_bytes(data)
    return folder


def settle() -> None:
    """So that neither side waits for the disk to take what was just written."""
    os.sync()
    time.sleep(2)


def packed(folder: Path, suffix: str) -> Path:
    """As a zip or a tar.gz, in place of the folder."""
    archive = folder.with_name(folder.name + suffix)
    if suffix == ".zip":
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for file in folder.iterdir():
                zipped.write(file, file.name)
    else:
        with tarfile.open(archive, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as tar:
            for file in folder.iterdir():
                tar.add(file, file.name)
    shutil.rmtree(folder)
    return archive


def _taps(rng: np.random.Generator, tiny: bool) -> Iterator[bytes]:
    """Of 0.55 s at 48 kHz or, if `tiny`, of 0.15 s at 24 kHz."""
    kinds = [media.recording(rng.choice(media.WIDTHS_MM), 1, rng) for _ in range(_KINDS)]
    if tiny:
        clips = (soundfile.read(io.BytesIO(data))[0][8400:15_600:2] for data in kinds)
        kinds = [_wav(clip, 24_000) for clip in clips]
    noise = rng.normal(0, 10, 1 << 22).astype(np.int16)
    while True:
        data = kinds[rng.integers(_KINDS)]
        samples = np.frombuffer(data, np.int16, offset=_WAV_HEADER)
        own = noise[rng.integers(len(noise) - len(samples)) :][: len(samples)]
        samples = samples + own
        samples[:8] = rng.integers(-30, 30, 8)  # Else two would now and then be the same.
        yield data[:_WAV_HEADER] + samples.tobytes()


def _hours(rng: np.random.Generator) -> Iterator[bytes]:
    """With a tap every 1.1 s."""
    taps = (np.frombuffer(data, np.int16, offset=_WAV_HEADER) for data in _taps(rng, False))
    while True:
        pieces = [
            np.concatenate([tap := next(taps), np.resize(tap[:9000], len(tap))])
            for _ in range(3273)
        ]
        yield _wav(np.concatenate(pieces), 48_000)


def _photos(rng: np.random.Generator, megapixels: int) -> Iterator[bytes]:
    """Single tiles, or walls of sound ones with a few cracked."""
    kinds = [Image.open(io.BytesIO(media.photo(n % 2 == 0, rng))) for n in range(_KINDS)]
    tiles = np.stack([np.asarray(tile) for tile in kinds])
    width = round((megapixels * 1e6 * 4 / 3) ** 0.5)
    rows, columns = (-(-side // 256) for side in (width * 3 // 4, width))
    while True:
        if megapixels:
            chosen = 2 * rng.integers(_KINDS // 2, size=(rows, columns))
            chosen += rng.random((rows, columns)) > 0.02
            wall = tiles[chosen].swapaxes(1, 2).reshape(rows * 256, columns * 256, 3)
            pixels = wall[: width * 3 // 4, :width]
        else:
            pixels = np.roll(tiles[rng.integers(_KINDS)], rng.integers(256, size=2), (0, 1))
        Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=85, comment=rng.bytes(8))
        yield file.getvalue()


def _wav(samples: np.ndarray, rate_hz: int) -> bytes:
    soundfile.write(file := io.BytesIO(), samples, rate_hz, format="WAV")
    return file.getvalue()
