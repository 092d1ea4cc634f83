"""Simulated cracks with their outlines: hairlines and gaps, alone and in networks."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fissura_jobs.augmentation.brushes import (
    FINE,
    POINTS,
    Plane,
    Tile,
    blurred,
    direction,
    log_uniform,
    shaded,
    shrunk,
    wiggle,
)
from fissura_jobs.outlining.surfaces import SIDE_PX, noise

Points = NDArray[np.float64]

_ACROSS, _DOWN = np.meshgrid(*[np.arange(SIDE_PX, dtype=np.float32)] * 2)


def fractured(tile: Tile, rng: Generator) -> tuple[Tile, Plane]:
    """The tile with cracks, and each pixel's share of them."""
    width = log_uniform(rng, 0.6, 12) if rng.random() < 0.72 else log_uniform(rng, 6, 90)
    is_plain = rng.random() < 0.2  # Even, as in fine mortar.
    canvas = np.zeros((SIDE_PX * FINE, SIDE_PX * FINE), np.uint8)
    path = _path(rng, 2 * SIDE_PX, width)
    path += rng.uniform(0.1, 0.9, 2) * SIDE_PX - path[POINTS // 2 if rng.random() < 0.8 else 12]
    paths, forking = [(path, width)], 0.7 if rng.random() < 0.25 else 0.25
    while rng.random() < forking:
        parent, wide = paths[rng.integers(len(paths))]
        wide = max(wide * rng.uniform(0.25, 1), 0.6)
        start = parent[rng.integers(POINTS // 4, POINTS * 3 // 4)]
        paths.append((start + _path(rng, rng.uniform(0.2, 1.3) * SIDE_PX, wide), wide))
    for path, wide in paths:
        _stroke(canvas, path, wide, 0 if is_plain else rng.uniform(0.05, 0.45), rng)
    cover = shrunk(canvas, SIDE_PX)
    if not is_plain:
        for coarsest_px in (8 + width, 10)[: 1 + (width > 8)]:
            cover = _ragged(cover, coarsest_px, rng)
    return _lit(tile, cover, width, is_plain, rng), cover


def _path(rng: Generator, length: float, width: float) -> Points:
    turns = wiggle(rng, rng.uniform(0.2, 1.1)) * log_uniform(rng, 0.13, 0.75)
    if rng.random() < 0.4:  # Straight for a stretch, and then a kink.
        stretch = np.cumsum(rng.random(POINTS) < log_uniform(rng, 0.07, 0.5))
        turns = turns * rng.uniform(0, 0.7) + rng.normal(0, rng.uniform(0.15, 0.6), POINTS)[stretch]
    heading = rng.uniform(0, 2 * np.pi) + turns
    steps = np.column_stack([np.cos(heading), np.sin(heading)])
    return np.asarray(steps.cumsum(axis=0) * (length / POINTS) * max(width / 25, 1))


def _stroke(canvas: Tile, path: Points, width: float, swell: float, rng: Generator) -> None:
    widths = width * np.exp(swell * wiggle(rng, rng.uniform(0.4, 1.2)))
    if swell:
        widths *= np.minimum(np.linspace(5, 0.2, POINTS), 1)
    corners = np.rint(path * FINE).astype(int).tolist()
    thicknesses = np.maximum(np.rint(widths * FINE - 0.5), 1).astype(int).tolist()
    for start, end, thickness in zip(corners, corners[1:], thicknesses, strict=False):
        cv2.line(canvas, start, end, 255, thickness)


def _ragged(cover: Plane, coarsest_px: float, rng: Generator) -> Plane:
    """The edges go round the grains."""
    size_px = log_uniform(rng, 4, coarsest_px)
    reach = size_px * rng.uniform(0.03, 0.22)
    across, down = (places + noise(rng, size_px) * reach for places in (_ACROSS, _DOWN))
    moved = cv2.remap(cover, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.float32)


def _lit(tile: Tile, cover: Plane, width: float, is_plain: bool, rng: Generator) -> Tile:
    # A crack on smooth concrete can be fainter than one on rough, and still be seen.
    sample = tile[::4, ::2, 1].astype(np.float32)
    roughness = np.abs(sample[:, 2:] - sample[:, :-2]).mean() / (sample.mean() + 1)
    faintest = min(0.17 + 5 * roughness / min(width, 2) + width / 60, 0.8 if width < 6 else 0.65)
    depth = rng.uniform(faintest, 0.97)
    if width < 4 and rng.random() < 0.4:  # Most real hairlines are barely there.
        depth = faintest * rng.uniform(0.5, 1)
    shade = cover * depth
    if not is_plain:
        shade *= np.minimum(
            1 + rng.uniform(0, 0.3 + 0.25 * (width < 4)) * noise(rng, log_uniform(rng, 4, 30)),
            1.2 / depth**0.5,
        ).clip(0)
        shift = np.rint(direction(rng) * rng.uniform(1, 2 + width / 2)).astype(int)
        moved = np.roll(cover, shift, (0, 1))
        if rng.random() < 0.4:  # The sun catches one lip.
            shade -= np.maximum(moved - cover, 0) * rng.uniform(0.05, 0.5)
        if width > 4 and rng.random() < 0.5:  # Some light reaches one of its walls.
            shade *= 1 - blurred(1 - moved, min(width / 8, 3)) * rng.uniform(0.2, 0.7)
        if width > 4 and rng.random() < 0.35:  # Grit has fallen in.
            grit = np.clip(2 * noise(rng, log_uniform(rng, 2.5, width)) - rng.uniform(0, 3), 0, 1)
            shade *= 1 - grit * rng.uniform(0.4, 1)
        if rng.random() < 0.3:  # Damp or lime beside it.
            halo = blurred(cover[::4, ::4], rng.uniform(0.7, 3))
            halo = np.asarray(cv2.resize(halo, cover.shape), np.float32) / (halo.max() + 1e-3)
            shade += halo * (1 - shade) * rng.uniform(-0.25, 0.3)
    if rng.random() < 0.6:  # The surface's own pattern does not go on inside.
        flat = np.empty_like(tile)
        flat[:] = tile[::8, ::8].mean(axis=(0, 1))
        tile = np.asarray(cv2.blendLinear(tile, flat, 1 - cover, cover), np.uint8)
    return shaded(tile, blurred(np.minimum(shade, 0.98), rng.uniform(0.3, 0.8 + min(width / 9, 2))))
