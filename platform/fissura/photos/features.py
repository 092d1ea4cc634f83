"""A photo's tiles, at native resolution, and the Fourier spectrum of each."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from PIL import Image, ImageOps


@dataclass(frozen=True)
class PhotoSettings:
    """Stored with every photo and every model."""

    tile_px: int = 256
    # Both are odd, so zero frequency is in the middle and a mirrored tile has a mirrored spectrum.
    bins: int = 35
    pool: int = 7
    levels_per_db: float = 3.0


def grid(width_px: int, height_px: int, settings: PhotoSettings) -> tuple[int, int]:
    """Rows and columns of tiles. They overlap evenly, so that the whole photo is covered."""
    return math.ceil(height_px / settings.tile_px), math.ceil(width_px / settings.tile_px)


def cut_tiles(picture: Image.Image, settings: PhotoSettings) -> list[NDArray[np.uint8]]:
    """The tiles, row by row. Only a picture that is smaller than one tile is scaled, to fit it.

    What is then still too narrow is mirrored outwards.
    """
    side = settings.tile_px
    if max(picture.size) < side:  # Mirrored, a scratch near its edge would look like a crack.
        picture = ImageOps.contain(picture, (side, side))
    pixels = np.asarray(picture)
    if min(picture.size) < side:
        short = [(0, max(side - length, 0)) for length in pixels.shape[:2]]
        pixels = np.pad(pixels, short + [(0, 0)] * (pixels.ndim - 2), "symmetric")
    tops, lefts = (
        [(length - side) * i // max(count - 1, 1) for i in range(count)]
        for length, count in zip(pixels.shape, grid(*picture.size, settings), strict=False)
    )
    return [pixels[top : top + side, left : left + side] for top in tops for left in lefts]


def spectra(picture: Image.Image, settings: PhotoSettings) -> NDArray[np.uint8]:
    """For each tile, the power of its grey levels by frequency, pooled, in 8-bit decibels."""
    pooling, mirrored = _pooling(settings)
    columns = settings.tile_px // 2 + 1
    tiles = cut_tiles(picture.convert("L"), settings)
    pooled = np.empty((len(tiles), settings.bins, settings.bins), np.float32)
    for number, tile in enumerate(tiles):
        spectrum = scipy.fft.rfft2(tile.astype(np.float32))
        spectrum[0, 0] = 0  # Mean brightness.
        rows = pooling @ (spectrum.real**2 + spectrum.imag**2)
        # The real FFT holds half the plane. The other half is the same, turned about its centre.
        pooled[number] = rows @ pooling[:, :columns].T + rows[::-1] @ mirrored.T
    # Zero is a hundredth of the power of white noise of one grey level.
    decibels = 10 * np.log10(1 + pooled * (100 / (settings.tile_px * settings.pool) ** 2))
    return np.asarray(np.minimum(np.rint(decibels * settings.levels_per_db), 255), np.uint8)


@cache
def _pooling(settings: PhotoSettings) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Which bin each FFT index adds to, and each negative frequency that the real FFT omits."""
    frequency = np.fft.fftfreq(settings.tile_px, 1 / settings.tile_px)
    centres = np.arange(settings.bins) - settings.bins // 2
    pooling = (np.rint(frequency / settings.pool) == centres[:, None]).astype(np.float32)
    mirrored = pooling[::-1, : settings.tile_px // 2 + 1].copy()
    mirrored[:, 0] = 0
    return pooling, mirrored
