"""An endless supply of tiles with known outlines."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import cv2
import numpy as np
import torch
from numpy.random import Generator

from fissura_jobs.augmentation.brushes import Plane, Tile, log_uniform
from fissura_jobs.outlining import clutter
from fissura_jobs.outlining.fractures import fractured
from fissura_jobs.outlining.surfaces import SIDE_PX, surface, viewed, weathered

T = TypeVar("T")

_AROUND = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8)
_SQUARE = np.ones((5, 5), np.uint8)


class Scenes(torch.utils.data.IterableDataset[tuple[Tile, Tile]]):
    """Each scene comes with two planes: its cracks, and the edges of its clutter.

    `outlined` has real cracked tiles, each with a model's outline of its cracks.
    """

    def __init__(
        self, sound: Sequence[Tile], outlined: Sequence[tuple[Tile, Tile]], seed: int
    ) -> None:
        self._sound = sound
        self._outlined = outlined
        self._seed = seed

    def __iter__(self) -> Iterator[tuple[Tile, Tile]]:
        worker = torch.utils.data.get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            yield self._scene(rng)

    def _scene(self, rng: Generator) -> tuple[Tile, Tile]:
        outline: Plane = np.zeros((SIDE_PX, SIDE_PX), np.float32)
        if is_real := bool(self._outlined) and rng.random() < 0.33:
            tile, outline = _real(*_one_of(self._outlined, rng), rng)
        else:
            tile = surface(_one_of(self._sound, rng), rng)
        bare = tile
        while rng.random() < (0.1 if is_real else 0.35):
            tile = clutter.marked(tile, rng)
        marks = cv2.cvtColor(cv2.absdiff(tile, bare), cv2.COLOR_RGB2GRAY) > 12
        if not is_real and rng.random() < 0.65:
            tile, cover = fractured(tile, rng)
            # A hairline's outline is as wide as its blur, so that it is never broken.
            outline = np.asarray(cv2.dilate(np.minimum(cover * 3, 1), _AROUND), np.float32)
            outline = np.maximum(cv2.blur(outline, (3, 3)) ** 2, cover)
        if rng.random() < 0.13:
            (other,) = viewed(rng, 1, _one_of(self._sound, rng))
            tile, hidden = clutter.covered(tile, other, rng)
            outline, marks = outline * (1 - hidden), marks | (hidden > 0.5)
        # The edges are what a classifier takes for a crack, and all that shows of a wide shadow.
        edges = cv2.morphologyEx(marks.astype(np.uint8), cv2.MORPH_GRADIENT, _SQUARE)
        return _photographed(tile, rng), np.asarray(np.stack([outline, edges]) * 255, np.uint8)


def _real(tile: Tile, outline: Tile, rng: Generator) -> tuple[Tile, Plane]:
    """Only a bold crack can still be seen from afar, or on a rougher surface."""
    grey = tile[..., 1]
    is_bold = grey[outline > 127].mean() < 0.65 * grey.mean()
    scale = 1.0 if rng.random() < 0.4 else log_uniform(rng, 0.25 if is_bold else 0.9, 2)
    tile, outline = viewed(rng, scale, tile, outline)
    gain = 1 / (255 * min(scale, 1) ** 0.4)
    return weathered(tile, rng) if is_bold else tile, np.minimum(outline * np.float32(gain), 1)


def _one_of(choices: Sequence[T], rng: Generator) -> T:
    return choices[int(rng.integers(len(choices)))]


def _photographed(tile: Tile, rng: Generator) -> Tile:
    exposure = log_uniform(rng, 0.25 if rng.random() < 0.1 else 0.7, 1.35)
    saturation = rng.uniform(0.3, 1.6) * (rng.random() > 0.1)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.normal(1, 0.06, (3, 1))
    picture = cv2.transform(tile, mixing * exposure)
    if rng.random() < 0.35:
        picture = cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.5, 2.2))
    if rng.random() < 0.2:
        gain = rng.uniform(0.3, 1.5)
        picture = cv2.addWeighted(
            picture, 1 + gain, cv2.GaussianBlur(picture, (0, 0), 1.2), -gain, 0
        )
    if rng.random() < 0.3:
        grain = rng.standard_normal((SIDE_PX, SIDE_PX), np.float32) * log_uniform(rng, 1, 9)
        picture = cv2.add(picture, cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)
    if rng.random() < 0.6:
        _, data = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))]
        )
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8)
    return np.asarray(picture, np.uint8)
