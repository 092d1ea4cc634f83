"""Random shapes, and ways to put them on a tile."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Tile = NDArray[np.uint8]
Plane = NDArray[np.floating]

FINE = 3  # Shapes are drawn this much larger, so that they can be thinner than a pixel.
POINTS = 129


def wiggle(rng: Generator, smoothness: float) -> NDArray[np.float64]:
    """Noise of unit size, whose amplitude falls with frequency to the power of `smoothness`."""
    waves = rng.normal(size=(POINTS, 2)) @ [1, 1j] / np.arange(1, POINTS + 1) ** smoothness
    waves[:2] = 0
    noise = np.fft.irfft(waves)[:POINTS]
    return np.asarray((noise - noise.mean()) / noise.std())


def blotches(rng: Generator, side: int, count: int = 24) -> Plane:
    coarse = rng.standard_normal((count, count), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def direction(rng: Generator) -> NDArray[np.float64]:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def distance_to_line(rng: Generator, side: int) -> Plane:
    upright = rng.random() < 0.4  # Photographers line up with joints.
    normal = np.array([1, rng.normal(0, 0.03)]) if upright else direction(rng)
    across, down = (np.arange(side) - rng.uniform(0, side, (2, 1))) * rng.permutation(normal)[
        :, None
    ]
    return np.asarray(np.add.outer(down, across), np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def shrunk(canvas: Tile, side: int) -> Plane:
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def blurred(plane: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def shaded(tile: Tile, shade: Plane) -> Tile:
    light = cv2.cvtColor(np.asarray(1 - shade, np.float32), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.multiply(tile, light, dtype=cv2.CV_8U), np.uint8)


def painted(tile: Tile, paint: Tile, cover: NDArray[np.generic]) -> Tile:
    share = np.asarray(cover, np.float32)
    return np.asarray(cv2.blendLinear(tile, paint, 1 - share, share), np.uint8)
