"""Batches of labelled inputs from feature rows."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import pyarrow as pa
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from fissura.models import inputs
from fissura.models.inputs import Inputs
from fissura.photos.features import PhotoSettings, spectra
from fissura.taps.features import TapSettings, mfcc
from fissura_jobs.augmentation import photos, taps
from fissura_jobs.augmentation.noise import Windows

Numbers = NDArray[np.int64]
Judge = Callable[[Inputs], NDArray[np.float32]]  # The present network's logits.

_KEPT_TILES = 2500  # Decoded, they take half a gigabyte.
_CELL_PX = 16
_CRACKED_CELL = 4 / _CELL_PX**2


class Batch(NamedTuple):
    """`cells` says which squares of each tile hold a crack: 1, 0, or NaN where it is not known."""

    inputs: Inputs
    classes: Numbers
    cells: NDArray[np.float32] | None = None


class Examples(Protocol):
    def batch(self, rows: Numbers, judge: Judge, rng: Generator | None) -> Batch:
        """It is augmented if there is an `rng`."""


class TapExamples:
    def __init__(
        self,
        rows: pa.Table,
        classes: Numbers,
        settings: TapSettings,
        augment: tuple[str, ...],
        noise: Windows | None = None,
    ) -> None:
        self._windows = inputs.tap_windows(rows, settings)
        self._plain = inputs.tap_inputs(rows, settings)
        self._classes = classes
        self._settings = settings
        self._augment = augment
        self._noise = noise

    def batch(self, rows: Numbers, judge: Judge, rng: Generator | None) -> Batch:
        if not (rng and self._augment):
            return Batch(inputs.select(self._plain, rows), self._classes[rows])
        windows = taps.augment(
            self._windows[rows].astype(np.float32), self._augment, rng, self._noise
        )
        return Batch({"mfcc": mfcc(windows, self._settings)}, self._classes[rows])


class PhotoExamples:
    """One tile of each photo."""

    def __init__(
        self, rows: pa.Table, classes: Numbers, settings: PhotoSettings, augment: tuple[str, ...]
    ) -> None:
        self._photos = rows
        self._classes = classes
        self._settings = settings
        self._augment = {name for chain in augment for name in chain.split("+")}
        self._kept: dict[int, Inputs] = {}

    def batch(self, rows: Numbers, judge: Judge, rng: Generator | None) -> Batch:
        names, rng = (self._augment, rng) if rng else ((), np.random.default_rng(0))
        plain = [self._tile(n, judge) for n in rows]
        tiles, cracked, covers = zip(
            *(
                photos.augment(one["image"][0].copy(), self._classes[n], names, rng)
                for one, n in zip(plain, rows, strict=True)
            ),
            strict=True,
        )
        levels = [
            spectra(Image.fromarray(tile), self._settings) if names else one["spectrum"]
            for tile, one in zip(tiles, plain, strict=True)
        ]
        side = self._settings.tile_px // _CELL_PX
        cells = np.full((len(rows), side, side), np.nan, np.float32)
        for number, cover in enumerate(covers):
            if cover is not None:
                shares = cv2.resize(cover, (side, side), interpolation=cv2.INTER_AREA)
                cells[number] = shares > _CRACKED_CELL
        items = {"image": np.stack(tiles), "spectrum": np.concatenate(levels)}
        return Batch(items, np.array(cracked, np.int64), cells)

    def _tile(self, row: int, judge: Judge) -> Inputs:
        tiles = self._kept.get(row) or inputs.photo_inputs(self._photos, row, self._settings)
        if inputs.count(tiles) == 1:
            return self._kept.setdefault(row, tiles) if len(self._kept) < _KEPT_TILES else tiles
        # Most tiles of a cracked photo are sound. Its label holds for the most cracked one,
        # which in a sound photo is the one with most to teach.
        logits = judge(tiles)
        return inputs.select(tiles, (logits[:, 1] - logits[:, 0]).argmax(0, keepdims=True))
