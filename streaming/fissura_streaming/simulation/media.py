"""Simulated taps and photos. They exercise the pipeline, and show nothing about real concrete."""

import io

import numpy as np
import soundfile
from PIL import Image, ImageDraw, ImageFilter

WIDTHS_MM = (0, 2.62, 4.34, 6.47, 7.23, 8.51)

_RATE_HZ = 48_000
_MODES_HZ = np.array([950, 2100, 3700, 5900, 8300, 10_400])
_SIDE_PX = 256


def recording(width_mm: float, taps: int, rng: np.random.Generator) -> bytes:
    """A WAV of taps on one specimen. A wider crack lowers its modes and damps them sooner."""
    modes_hz = _MODES_HZ * (1 - 0.035 * width_mm) * rng.normal(1, 0.004, len(_MODES_HZ))
    time_s = np.arange(int(0.35 * _RATE_HZ))[:, None] / _RATE_HZ
    ringing = np.exp(-time_s * (40 + 6 * width_mm + modes_hz / 150)) * np.sin(
        2 * np.pi * modes_hz * time_s
    )
    strikes = [ringing @ rng.uniform(0.05, 0.15, len(modes_hz)) for _ in range(taps)]
    samples = np.concatenate([np.zeros(_RATE_HZ // 5), *strikes])
    file = io.BytesIO()
    soundfile.write(file, samples + rng.normal(0, 0.001, len(samples)), _RATE_HZ, format="WAV")
    return file.getvalue()


def photo(cracked: bool, rng: np.random.Generator) -> bytes:
    """A JPEG tile of mottled, pitted concrete."""
    grey = rng.uniform(130, 190) + rng.normal(0, 5, (_SIDE_PX, _SIDE_PX))
    for cells in (4, 16, 64):
        mottle = Image.fromarray(rng.normal(0, 5, (cells, cells)).astype(np.float32))
        grey += np.asarray(mottle.resize((_SIDE_PX, _SIDE_PX), Image.Resampling.BICUBIC))
    marks = Image.new("L", (_SIDE_PX, _SIDE_PX))
    pen = ImageDraw.Draw(marks)
    for x, y in rng.uniform(0, _SIDE_PX, (rng.integers(10), 2)):
        pen.circle((x, y), rng.uniform(0.5, 2), fill=int(rng.integers(40, 110)))
    if cracked:
        headings = rng.uniform(0, np.pi) + rng.normal(0, 0.5, 60)
        path = np.cumsum(6 * np.exp(1j * headings))
        path += complex(*rng.uniform(70, 186, 2)) - path[30]
        points = [(point.real, point.imag) for point in path]
        pen.line(points, fill=int(rng.integers(140, 220)), width=int(rng.integers(2, 6)))
    shade = 1 - np.asarray(marks.filter(ImageFilter.GaussianBlur(0.7))) / 255
    pixels = (grey * shade)[..., None] * rng.normal([1, 0.98, 0.94], 0.01)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=85)
    return file.getvalue()
