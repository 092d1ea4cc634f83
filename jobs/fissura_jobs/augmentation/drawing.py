"""Simulated cracks, and marks that are not cracks, drawn on real tiles."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fissura_jobs.augmentation.brushes import (
    FINE,
    POINTS,
    Plane,
    Tile,
    blotches,
    blurred,
    direction,
    distance_to_line,
    log_uniform,
    painted,
    shaded,
    shrunk,
    wiggle,
)


def draw_crack(tile: Tile, widths_px: tuple[float, float], rng: Generator) -> tuple[Tile, Plane]:
    """The tile with a crack of a width in this range, and each pixel's share of the crack."""
    side = len(tile)
    width = log_uniform(rng, *widths_px)
    canvas = np.zeros((side * FINE, side * FINE), np.uint8)
    path = _meander(rng, 2 * side)
    inside = POINTS // 2 if rng.random() < 0.8 else POINTS // 8  # Or it ends in this tile.
    path += rng.uniform(0.12, 0.88, 2) * side - path[inside]
    _fill_crack(canvas, path, width, rng)
    while rng.random() < 0.3:
        branch = path[rng.integers(POINTS)] + _meander(rng, rng.uniform(0.2, 0.8) * side)
        _fill_crack(canvas, branch, max(width * rng.uniform(0.2, 0.7), 0.6), rng)
    cover = shrunk(canvas, side)
    # A crack on smooth concrete can be fainter than one on rough, and still be seen.
    roughness = np.abs(np.diff(tile[::4, :, 1].astype(np.float32))).mean() / (tile.mean() + 1)
    depth = log_uniform(rng, min(0.2 + 6 * roughness / min(width, 3), 0.7), 0.95)
    depth = max(depth, 0.4) if width > 6 else depth  # Or it would be a stain.
    shade = cover * np.clip(depth * (1 + rng.uniform(0, 0.4) * blotches(rng, side)), 0, 0.97)
    if rng.random() < 0.5:  # The sun catches one lip.
        lip = np.roll(
            cover, np.rint(direction(rng) * rng.uniform(1, 2 + width / 3)).astype(int), (0, 1)
        )
        shade -= np.maximum(lip - cover, 0) * depth * rng.uniform(0.1, 0.8)
    if width > 6 and rng.random() < 0.5:  # Some light reaches one of its walls.
        deep = np.roll(cover, np.rint(direction(rng) * width / 2).astype(int), (0, 1))
        shade -= cover * shade * blurred(1 - deep, width / 8) * rng.uniform(0.3, 0.8)
    return shaded(tile, blurred(shade, rng.uniform(0.4, 0.9 + min(width / 8, 2.5)))), cover


def draw_mark(tile: Tile, rng: Generator) -> Tile:
    """The tile with a joint, a shadow, a pen mark or a printed target."""
    return _MARKS[rng.integers(len(_MARKS))](tile, rng)


def _meander(rng: Generator, length: float) -> NDArray[np.float64]:
    """A path from the origin that keeps roughly to one direction."""
    heading = rng.uniform(0, 2 * np.pi) + wiggle(rng, rng.uniform(0.4, 1.2)) * log_uniform(
        rng, 0.12, 0.7
    )
    steps = np.column_stack([np.cos(heading), np.sin(heading)]) * (length / POINTS)
    return np.asarray(steps.cumsum(axis=0))


def _fill_crack(canvas: Tile, path: NDArray[np.float64], width: float, rng: Generator) -> None:
    across = (path[-1] - path[0])[::-1] * [1, -1] / np.linalg.norm(path[-1] - path[0])
    ragged, swell = rng.uniform(0, 0.25), wiggle(rng, 1.2) * rng.uniform(0, 0.4)
    half = width / 2 * np.exp(swell + ragged * np.array([wiggle(rng, 1), wiggle(rng, 1)]))
    half = np.maximum(half - 0.5 / FINE, 0)  # The outline is filled too.
    outline = np.vstack(
        [path + np.outer(half[0], across), (path - np.outer(half[1], across))[::-1]]
    )
    cv2.fillPoly(canvas, [np.rint(outline * FINE).astype(np.int32)], 255)


def _joint(tile: Tile, rng: Generator) -> Tile:
    """Ruled lines: sawn joints, and the ridges and grooves that formwork leaves."""
    side = len(tile)
    distance = distance_to_line(rng, side)
    if rng.random() < 0.25:
        distance = np.minimum(np.abs(distance), np.abs(distance_to_line(rng, side)))
    cover = np.clip(log_uniform(rng, 1, 24) / 2 + 0.5 - np.abs(distance), 0, 1)
    shade = cover * rng.uniform(-0.3, 0.9) * (1 + rng.uniform(0, 0.1) * blotches(rng, side))
    shade += (distance > 0) * np.float32(rng.normal(0, 0.05))
    return shaded(tile, blurred(shade, rng.uniform(0.4, 1.5)))


def _shadow(tile: Tile, rng: Generator) -> Tile:
    side = len(tile)
    edge = distance_to_line(rng, side)
    if rng.random() < 0.3:  # Of a post or a rail.
        edge = rng.uniform(15, 50) - np.abs(edge)
    else:
        edge += blotches(rng, side, 5) * rng.uniform(0, 25)
    cover = np.clip(edge / log_uniform(rng, 2, 25) + 0.5, 0, 1)
    return shaded(tile, cover * rng.uniform(0.2, 0.7))


def _pen(tile: Tile, rng: Generator) -> Tile:
    """Coloured strokes of any shape. Black ones only as writing and rings."""
    side = len(tile)
    canvas = np.zeros((side, side), np.uint8)
    thickness, place = int(rng.integers(2, 10)), rng.integers(side // 8, side * 3 // 4, 2).tolist()
    hue = np.array([[[rng.integers(180), rng.integers(140, 256), rng.integers(90, 240)]]], np.uint8)
    ink = cv2.cvtColor(hue, cv2.COLOR_HSV2RGB).ravel()
    shape = rng.integers(4)
    if shape == 0:
        text = "".join(rng.choice(list("0123456789ABCX.-/"), 4))
        cv2.putText(canvas, text, place, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(1, 4), 255, 1)
    elif shape == 1:
        axes = rng.integers(20, 110, 2).tolist()
        cv2.ellipse(canvas, place, axes, rng.uniform(0, 180), 0, 360, 255, thickness, cv2.LINE_AA)
    else:
        line = np.outer(np.linspace(-side, side, POINTS), direction(rng))
        wobble = np.column_stack([wiggle(rng, 2.5), wiggle(rng, 2.5)]) * rng.uniform(2, 25)
        stroke = line + wobble + place
        cv2.polylines(canvas, [stroke.astype(np.int32)], False, 255, thickness, cv2.LINE_AA)
    if shape < 2 and rng.random() < 0.5:
        ink = np.full(3, rng.integers(15, 60))
    cover = blurred(canvas * np.float32(rng.uniform(0.6, 1) / 255), 0.8)
    return painted(tile, np.tile(ink.astype(np.uint8), (side, side, 1)), cover)


def _target(tile: Tile, rng: Generator) -> Tile:
    """White paper with black squares on it."""
    side = len(tile)
    squares = np.pad(np.pad(rng.integers(2, size=(5, 5)), 1), 1, constant_values=1)
    paper = np.where(squares, rng.integers(190, 256), rng.integers(10, 60)).astype(np.uint8)
    paper = np.kron(paper, np.ones((16, 16), np.uint8))
    degrees, scale = rng.uniform(0, 360), log_uniform(rng, 0.6, 5)
    placing = np.asarray(cv2.getRotationMatrix2D((72, 72), degrees, scale), np.float64)
    placing[:, 2] += rng.uniform(0, side, 2) - 72
    cover = cv2.warpAffine(np.ones(paper.shape, np.float32), placing, (side, side))
    printed = cv2.warpAffine(paper, placing, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return painted(tile, np.dstack([printed] * 3).astype(np.uint8), cover)


_MARKS = (_joint, _joint, _shadow, _pen, _target)
