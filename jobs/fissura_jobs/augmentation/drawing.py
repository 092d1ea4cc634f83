"""Simulated cracks, and marks that are not cracks, drawn on real tiles."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Tile = NDArray[np.uint8]
Plane = NDArray[np.floating]

_FINE = 3  # Shapes are drawn this much larger, so that they can be thinner than a pixel.
_POINTS = 129


def draw_crack(tile: Tile, widths_px: tuple[float, float], rng: Generator) -> tuple[Tile, Plane]:
    """The tile with a crack of a width in this range, and each pixel's share of the crack."""
    side = len(tile)
    width = _log_uniform(rng, *widths_px)
    canvas = np.zeros((side * _FINE, side * _FINE), np.uint8)
    path = _meander(rng, 2 * side)
    inside = _POINTS // 2 if rng.random() < 0.8 else _POINTS // 8  # Or it ends in this tile.
    path += rng.uniform(0.12, 0.88, 2) * side - path[inside]
    _fill_crack(canvas, path, width, rng)
    while rng.random() < 0.3:
        branch = path[rng.integers(_POINTS)] + _meander(rng, rng.uniform(0.2, 0.8) * side)
        _fill_crack(canvas, branch, max(width * rng.uniform(0.2, 0.7), 0.6), rng)
    cover = _shrunk(canvas, side)
    # A crack on smooth concrete can be fainter than one on rough, and still be seen.
    roughness = np.abs(np.diff(tile[::4, :, 1].astype(np.float32))).mean() / (tile.mean() + 1)
    depth = _log_uniform(rng, min(0.2 + 6 * roughness / min(width, 3), 0.7), 0.95)
    depth = max(depth, 0.4) if width > 6 else depth  # Or it would be a stain.
    shade = cover * np.clip(depth * (1 + rng.uniform(0, 0.4) * _blotches(rng, side)), 0, 0.97)
    if rng.random() < 0.5:  # The sun catches one lip.
        lip = np.roll(
            cover, np.rint(_direction(rng) * rng.uniform(1, 2 + width / 3)).astype(int), (0, 1)
        )
        shade -= np.maximum(lip - cover, 0) * depth * rng.uniform(0.1, 0.8)
    if width > 6 and rng.random() < 0.5:  # Some light reaches one of its walls.
        deep = np.roll(cover, np.rint(_direction(rng) * width / 2).astype(int), (0, 1))
        shade -= cover * shade * _blurred(1 - deep, width / 8) * rng.uniform(0.3, 0.8)
    return _shaded(tile, _blurred(shade, rng.uniform(0.4, 0.9 + min(width / 8, 2.5)))), cover


def draw_mark(tile: Tile, rng: Generator) -> Tile:
    """The tile with a joint, a shadow, a pen mark or a printed target."""
    return _MARKS[rng.integers(len(_MARKS))](tile, rng)


def _meander(rng: Generator, length: float) -> NDArray[np.float64]:
    """A path from the origin that keeps roughly to one direction."""
    heading = rng.uniform(0, 2 * np.pi) + _wiggle(rng, rng.uniform(0.4, 1.2)) * _log_uniform(
        rng, 0.12, 0.7
    )
    steps = np.column_stack([np.cos(heading), np.sin(heading)]) * (length / _POINTS)
    return np.asarray(steps.cumsum(axis=0))


def _fill_crack(canvas: Tile, path: NDArray[np.float64], width: float, rng: Generator) -> None:
    across = (path[-1] - path[0])[::-1] * [1, -1] / np.linalg.norm(path[-1] - path[0])
    ragged, swell = rng.uniform(0, 0.25), _wiggle(rng, 1.2) * rng.uniform(0, 0.4)
    half = width / 2 * np.exp(swell + ragged * np.array([_wiggle(rng, 1), _wiggle(rng, 1)]))
    half = np.maximum(half - 0.5 / _FINE, 0)  # The outline is filled too.
    outline = np.vstack(
        [path + np.outer(half[0], across), (path - np.outer(half[1], across))[::-1]]
    )
    cv2.fillPoly(canvas, [np.rint(outline * _FINE).astype(np.int32)], 255)


def _joint(tile: Tile, rng: Generator) -> Tile:
    """Ruled lines: sawn joints, and the ridges and grooves that formwork leaves."""
    side = len(tile)
    distance = _distance_to_line(rng, side)
    if rng.random() < 0.25:
        distance = np.minimum(np.abs(distance), np.abs(_distance_to_line(rng, side)))
    cover = np.clip(_log_uniform(rng, 1, 24) / 2 + 0.5 - np.abs(distance), 0, 1)
    shade = cover * rng.uniform(-0.3, 0.9) * (1 + rng.uniform(0, 0.1) * _blotches(rng, side))
    shade += (distance > 0) * np.float32(rng.normal(0, 0.05))
    return _shaded(tile, _blurred(shade, rng.uniform(0.4, 1.5)))


def _shadow(tile: Tile, rng: Generator) -> Tile:
    side = len(tile)
    edge = _distance_to_line(rng, side)
    if rng.random() < 0.3:  # Of a post or a rail.
        edge = rng.uniform(15, 50) - np.abs(edge)
    else:
        edge += _blotches(rng, side, 5) * rng.uniform(0, 25)
    cover = np.clip(edge / _log_uniform(rng, 2, 25) + 0.5, 0, 1)
    return _shaded(tile, cover * rng.uniform(0.2, 0.7))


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
        line = np.outer(np.linspace(-side, side, _POINTS), _direction(rng))
        wobble = np.column_stack([_wiggle(rng, 2.5), _wiggle(rng, 2.5)]) * rng.uniform(2, 25)
        stroke = line + wobble + place
        cv2.polylines(canvas, [stroke.astype(np.int32)], False, 255, thickness, cv2.LINE_AA)
    if shape < 2 and rng.random() < 0.5:
        ink = np.full(3, rng.integers(15, 60))
    cover = _blurred(canvas * np.float32(rng.uniform(0.6, 1) / 255), 0.8)
    return _painted(tile, np.tile(ink.astype(np.uint8), (side, side, 1)), cover)


def _target(tile: Tile, rng: Generator) -> Tile:
    """White paper with black squares on it."""
    side = len(tile)
    squares = np.pad(np.pad(rng.integers(2, size=(5, 5)), 1), 1, constant_values=1)
    paper = np.where(squares, rng.integers(190, 256), rng.integers(10, 60)).astype(np.uint8)
    paper = np.kron(paper, np.ones((16, 16), np.uint8))
    degrees, scale = rng.uniform(0, 360), _log_uniform(rng, 0.6, 5)
    placing = np.asarray(cv2.getRotationMatrix2D((72, 72), degrees, scale), np.float64)
    placing[:, 2] += rng.uniform(0, side, 2) - 72
    cover = cv2.warpAffine(np.ones(paper.shape, np.float32), placing, (side, side))
    printed = cv2.warpAffine(paper, placing, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return _painted(tile, np.dstack([printed] * 3).astype(np.uint8), cover)


_MARKS = (_joint, _joint, _shadow, _pen, _target)


def _wiggle(rng: Generator, smoothness: float) -> NDArray[np.float64]:
    """Noise of unit size, whose amplitude falls with frequency to the power of `smoothness`."""
    waves = rng.normal(size=(_POINTS, 2)) @ [1, 1j] / np.arange(1, _POINTS + 1) ** smoothness
    waves[:2] = 0
    noise = np.fft.irfft(waves)[:_POINTS]
    return np.asarray((noise - noise.mean()) / noise.std())


def _blotches(rng: Generator, side: int, count: int = 24) -> Plane:
    coarse = rng.standard_normal((count, count), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def _direction(rng: Generator) -> NDArray[np.float64]:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _distance_to_line(rng: Generator, side: int) -> Plane:
    upright = rng.random() < 0.4  # Photographers line up with joints.
    normal = np.array([1, rng.normal(0, 0.03)]) if upright else _direction(rng)
    across, down = (np.arange(side) - rng.uniform(0, side, (2, 1))) * rng.permutation(normal)[
        :, None
    ]
    return np.asarray(np.add.outer(down, across), np.float32)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _shrunk(canvas: Tile, side: int) -> Plane:
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _blurred(plane: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def _shaded(tile: Tile, shade: Plane) -> Tile:
    light = cv2.cvtColor(np.asarray(1 - shade, np.float32), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.multiply(tile, light, dtype=cv2.CV_8U), np.uint8)


def _painted(tile: Tile, paint: Tile, cover: NDArray[np.generic]) -> Tile:
    share = np.asarray(cover, np.float32)
    return np.asarray(cv2.blendLinear(tile, paint, 1 - share, share), np.uint8)
