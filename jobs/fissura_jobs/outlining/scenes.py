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


class Scenes(torch.utils.data.IterableDataset[tuple[Tile, Tile]]):
    """`outlined` has real cracked tiles, each with a model's outline of its cracks."""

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
        is_real = bool(self._outlined) and rng.random() < 0.3
        if is_real:
            scale = 1.0 if rng.random() < 0.3 else log_uniform(rng, 0.25, 2)
            tile, known = viewed(rng, scale, *_one_of(self._outlined, rng))
            tile, outline = weathered(tile, rng), np.minimum(known / np.float32(160), 1)
        else:
            tile = surface(_one_of(self._sound, rng), rng)
        while rng.random() < (0.12 if is_real else 0.35):
            tile = clutter.marked(tile, rng)
        if not is_real and rng.random() < 0.65:
            tile, cover = fractured(tile, rng)
            # A hairline's outline is as wide as its blur, so that it is never broken.
            outline = np.asarray(cv2.dilate(np.minimum(cover * 2, 1), _AROUND), np.float32)
            outline = np.maximum(outline * 0.7, cover)
        if rng.random() < 0.15:
            (other,) = viewed(rng, 1, _one_of(self._sound, rng))
            tile, hidden = clutter.covered(tile, other, rng)
            outline = outline * (1 - hidden)
        return _photographed(tile, rng), np.asarray(outline * 255, np.uint8)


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
