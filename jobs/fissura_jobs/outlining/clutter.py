"""Simulated things that are seen on and beside concrete, and are not cracks."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fissura_jobs.augmentation.brushes import (
    POINTS,
    Plane,
    Tile,
    blurred,
    direction,
    distance_to_line,
    log_uniform,
    painted,
    shaded,
    wiggle,
)
from fissura_jobs.augmentation.drawing import draw_mark
from fissura_jobs.outlining.surfaces import SIDE_PX, noise

_SIGNS = list("0123456789012345ABCEKMNRSWXZabcemnrsw.-/#=+<>?")


def marked(tile: Tile, rng: Generator) -> Tile:
    """What a crack can run through."""
    return (draw_mark, draw_mark, _lines, _lines, _ink, _ink)[rng.integers(6)](tile, rng)


def covered(tile: Tile, other: Tile, rng: Generator) -> tuple[Tile, Plane]:
    """The tile behind an object or another surface, and how much of each pixel that hides."""
    hidden = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    if rng.random() < 0.5:
        edge = distance_to_line(rng, SIDE_PX) + noise(rng, 20) * rng.choice([0, 0, 1.5, 5])
        hidden = np.clip(edge / rng.uniform(1, 4), 0, 1)
    else:
        box = rng.uniform(0, SIDE_PX, 2).tolist(), [log_uniform(rng, 8, 300), rng.uniform(40, 700)]
        corners = cv2.boxPoints((*box, rng.uniform(0, 180) * rng.integers(2)))
        cv2.fillPoly(hidden, [np.asarray(corners, np.int32)], 1)
        hidden = blurred(hidden, 0.7)
    if rng.random() < 0.65:  # It casts a shadow.
        shift = np.column_stack([np.eye(2), direction(rng) * log_uniform(rng, 2, 30)])
        shadow = cv2.warpAffine(hidden, shift, hidden.shape, borderMode=cv2.BORDER_REPLICATE)
        shadow = blurred(np.asarray(shadow, np.float32), log_uniform(rng, 0.6, 5))
        tile = shaded(tile, shadow * rng.uniform(0.3, 0.92))
    paint = np.empty_like(tile)
    paint[:] = rng.integers(256, size=3 if rng.random() < 0.4 else 1)
    share = rng.choice([0, 0.3, 1])
    paint = np.asarray(cv2.addWeighted(paint, 1 - share, other, share, 0), np.uint8)
    for _ in range(rng.integers(4)):
        paint = (_ink, _ink, _lines)[rng.integers(3)](paint, rng)
    return painted(tile, paint, hidden), hidden


def _lines(tile: Tile, rng: Generator) -> Tile:
    """Joints and the seams between boards: straight, though worn and unevenly dirty."""
    shade = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    width = log_uniform(rng, 0.8, 30 if rng.random() < 0.8 else 110)
    for _ in range(1 + (rng.random() < 0.3)):
        distance = distance_to_line(rng, SIDE_PX)
        if rng.random() < 0.3:
            pitch = rng.uniform(30, 150) + 2 * width
            distance = (distance + pitch / 2) % pitch - pitch / 2
        worn = noise(rng, log_uniform(rng, 3, 12)) * rng.uniform(0, width / 14) * rng.integers(2)
        shade = np.maximum(shade, np.clip(width / 2 + 0.5 - np.abs(distance) + worn, 0, 1))
    dirt = 1 + noise(rng, log_uniform(rng, 5, 50)) * rng.uniform(0, 0.3) * rng.integers(2)
    return shaded(
        tile,
        blurred(
            np.clip(shade * dirt * rng.uniform(0.15, 1), 0, 0.96),
            0.6 if rng.random() < 0.7 else rng.uniform(0.6, 1 + width / 4),
        ),
    )


def _ink(tile: Tile, rng: Generator) -> Tile:
    """Writing, rings, arrows and sweeps of the arm, mostly in black."""
    canvas = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    thickness = round(log_uniform(rng, 1, 22))
    place = rng.uniform(0, SIDE_PX, 2)
    shape = rng.integers(5)
    if shape == 0:
        size = log_uniform(rng, 0.4, 7)
        for line in range(rng.integers(1, 4)):
            start = round(place[0]) - 100, round(place[1] + (line - 1) * 32 * size)
            text = "".join(rng.choice(_SIGNS, 8))
            cv2.putText(canvas, text, start, int(rng.integers(8)), size, 255, 1 + thickness // 4)
        turn = cv2.getRotationMatrix2D((128, 128), rng.uniform(0, 360), 1)
        canvas = np.asarray(cv2.warpAffine(canvas, turn, canvas.shape), np.uint8)
    elif shape == 1:
        tip = np.rint(place + direction(rng) * rng.uniform(30, 300)).astype(int).tolist()
        cv2.arrowedLine(
            canvas, tip, place.astype(int).tolist(), 255, thickness, cv2.LINE_AA, 0, 0.2
        )
    elif shape == 2:  # Beside a crack. In black, it could not be told from one.
        along = np.linspace(-1, 1, POINTS) * SIDE_PX + 1j * wiggle(rng, 2.2) * rng.uniform(3, 25)
        _stroke(canvas, along * complex(*direction(rng)) + complex(*place), thickness)
    else:
        radii = log_uniform(rng, 12 + thickness, 700) * np.array([1, rng.uniform(0.5, 1)])
        angles = rng.uniform(0, 7) + np.linspace(0, rng.uniform(1, 7), 400)
        arc = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * complex(
            *direction(rng)
        )
        _stroke(canvas, arc + complex(*place) - rng.choice(arc), thickness)
    ink = np.empty_like(tile)
    ink[:] = rng.integers(180), rng.integers(130, 256), rng.integers(90, 256)
    ink = np.asarray(cv2.cvtColor(ink, cv2.COLOR_HSV2RGB), np.uint8)
    if shape != 2 and rng.random() < 0.75:
        ink[:] = rng.integers(5, 70) + rng.integers(8, size=3)
    crayon = np.clip(1 + noise(rng, 2.5) * rng.choice([0, 0, 0.4]), 0, 1)
    return painted(tile, ink, blurred(canvas * crayon * np.float32(rng.uniform(0.6, 1) / 255), 0.6))


def _stroke(canvas: Tile, path: NDArray[np.complexfloating], thickness: int) -> None:
    points = np.rint(np.column_stack([path.real, path.imag]) * 16).astype(np.int32)
    cv2.polylines(canvas, [points], False, 255, thickness, cv2.LINE_AA, 4)
