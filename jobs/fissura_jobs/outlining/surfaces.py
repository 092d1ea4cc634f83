"""Many kinds of sound surface, from a few thousand tiles of concrete."""

import cv2
import numpy as np
from numpy.random import Generator

from fissura_jobs.augmentation.brushes import Plane, Tile, blotches, blurred, log_uniform, shaded

SIDE_PX = 256


def viewed(rng: Generator, scale: float, *planes: Tile) -> list[Tile]:
    """The planes, all turned and scaled alike, and mirrored outwards to fill a tile."""
    if scale < 1:
        side = round(len(planes[0]) * scale)
        small = (cv2.resize(p, (side, side), interpolation=cv2.INTER_AREA) for p in planes)
        planes, scale = tuple(np.asarray(plane, np.uint8) for plane in small), 1
    centre = rng.uniform(0.3, 0.7, 2) * len(planes[0])
    degrees = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * int(rng.integers(4))
    placing = np.asarray(cv2.getRotationMatrix2D(centre.tolist(), degrees, scale), np.float64)
    placing[:, 2] = np.rint(placing[:, 2] + SIDE_PX / 2 - centre)
    return [
        np.asarray(
            cv2.warpAffine(plane, placing, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REFLECT),
            np.uint8,
        )
        for plane in planes
    ]


def surface(tile: Tile, rng: Generator) -> Tile:
    """A sound tile as it is, or made smoother, rougher, pitted or stained."""
    scale = 1.0 if rng.random() < 0.45 else log_uniform(rng, 0.4, 3)
    (tile,) = viewed(rng, scale, tile)
    if scale == 1 and rng.random() < 0.5:
        return tile
    if rng.random() < 0.6:
        mean = tile[::8, ::8].mean()
        gain = min(log_uniform(rng, 0.4, 4), max(45 / (tile[::8, ::8, 1].std() + 1), 1))
        gain *= rng.random() > 0.06
        tile = np.asarray(cv2.addWeighted(tile, gain, tile, 0, (1 - gain) * mean), np.uint8)
    return weathered(tile, rng)


def weathered(tile: Tile, rng: Generator) -> Tile:
    shade = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    for share, layer in ((0.3, _grain), (0.15, _aggregate), (0.3, _pits), (0.3, _stains)):
        if rng.random() < share:
            shade += layer(rng)
    return shaded(tile, np.minimum(shade, 0.92))


def noise(rng: Generator, size_px: float) -> Plane:
    return blotches(rng, SIDE_PX, max(round(SIDE_PX / size_px), 2))


def _grain(rng: Generator) -> Plane:
    size_px = log_uniform(rng, 1.3, 9)
    grain = noise(rng, size_px) + noise(rng, 2.3 * size_px) * rng.uniform(0, 0.8)
    return np.asarray(grain * log_uniform(rng, 0.02, 0.24))


def _aggregate(rng: Generator) -> Plane:
    """Stones of many shades, with short dark gaps between some."""
    size_px = log_uniform(rng, 4, 22)
    seeds = np.ones((SIDE_PX, SIDE_PX), np.uint8)
    seeds.flat[rng.integers(seeds.size, size=round(seeds.size / size_px**2))] = 0
    _, stones = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3)
    numbers = stones.astype(np.float32)
    borders = cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    gaps = borders * np.clip(noise(rng, size_px) + rng.uniform(-0.8, 0.2), 0, 1)
    shades = rng.standard_normal(stones.max() + 1, np.float32) * rng.uniform(0.04, 0.25)
    return blurred(shades[stones] + gaps * rng.uniform(0, 0.8), rng.uniform(0.5, size_px / 7))


def _pits(rng: Generator) -> Plane:
    size_px = log_uniform(rng, 2.5, 25)
    field = noise(rng, size_px) + 0.4 * noise(rng, size_px / 2) + 0.5 * noise(rng, 60)
    return np.asarray(np.clip((field - rng.uniform(1.3, 2.8)) * 3, 0, 1) * rng.uniform(0.3, 0.9))


def _stains(rng: Generator) -> Plane:
    field = noise(rng, log_uniform(rng, 40, 130)) + noise(rng, 12) * rng.uniform(0, 0.5)
    if rng.random() < 0.3:  # Where water ran down.
        runs = rng.standard_normal((3, int(rng.integers(10, 60))), np.float32)
        field = cv2.resize(runs, field.shape, interpolation=cv2.INTER_CUBIC) + 0.3 * field
    edge = log_uniform(rng, 0.3, 4)
    return np.asarray(np.clip((field - rng.uniform(0, 1.2)) * edge, 0, 1) * rng.uniform(-0.3, 0.5))
