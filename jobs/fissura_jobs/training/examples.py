"""Batches of labelled inputs from feature rows."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.models import inputs
from fissura.models.inputs import Inputs
from fissura.photos.features import PhotoSettings
from fissura.taps.features import TapSettings

# The present network's logits, for examples that depend on them.
Judge = Callable[[Inputs], NDArray[np.float32]]


class Examples(Protocol):
    def batch(self, rows: NDArray[np.intp], rng: np.random.Generator, judge: Judge) -> Inputs: ...

    def sample(self) -> Inputs:
        """Any one input, to trace the network with."""


class TapExamples:
    def __init__(self, taps: pa.Table, settings: TapSettings) -> None:
        self._inputs = inputs.tap_inputs(taps, settings)

    def batch(self, rows: NDArray[np.intp], rng: np.random.Generator, judge: Judge) -> Inputs:
        return inputs.select(self._inputs, rows)

    def sample(self) -> Inputs:
        return inputs.select(self._inputs, slice(1))


class PhotoExamples:
    """One tile of each photo, turned and mirrored at random together with its spectrum."""

    def __init__(self, photos: pa.Table, settings: PhotoSettings) -> None:
        self._photos = photos
        self._settings = settings

    def batch(self, rows: NDArray[np.intp], rng: np.random.Generator, judge: Judge) -> Inputs:
        tiles = [self._tile(int(row), rng, judge) for row in rows]
        return {name: np.stack([tile[name] for tile in tiles]) for name in tiles[0]}

    def sample(self) -> Inputs:
        return inputs.select(inputs.photo_inputs(self._photos, 0, self._settings), slice(1))

    def _tile(self, row: int, rng: np.random.Generator, judge: Judge) -> Inputs:
        tiles = inputs.photo_inputs(self._photos, row, self._settings)
        chosen = 0
        if inputs.count(tiles) > 1:
            # Most tiles of a cracked photo are sound. Its label holds for the most cracked one.
            logits = judge(tiles)
            chosen = int((logits[:, 1] - logits[:, 0]).argmax())
        turns, direction = int(rng.integers(4)), int(rng.choice([-1, 1]))
        return {name: np.rot90(array[chosen], turns)[::direction] for name, array in tiles.items()}
