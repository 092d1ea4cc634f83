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
        self._classes = classes
        self._settings = settings
        self._augment = augment
        self._noise = noise

    def batch(self, rows: Numbers, judge: Judge, rng: Generator | None) -> Batch:
        windows = self._windows[rows].astype(np.float32)
        if rng:
            windows = taps.augment(windows, self._augment, rng, self._noise)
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

    def batch(self, rows: Numbers, judge: Judge, rng: Generator | None) -> Batch:
        names, rng = (self._augment, rng) if rng else ((), np.random.default_rng(0))
        tiles, cracked, covers = zip(
            *(photos.augment(self._tile(n, judge), self._classes[n], names, rng) for n in rows),
            strict=True,
        )
        levels = [spectra(Image.fromarray(tile), self._settings) for tile in tiles]
        side = self._settings.tile_px // _CELL_PX
        cells = np.full((len(rows), side, side), np.nan, np.float32)
        for number, cover in enumerate(covers):
            if cover is not None:
                shares = cv2.resize(cover, (side, side), interpolation=cv2.INTER_AREA)
                cells[number] = shares > _CRACKED_CELL
        items = {"image": np.stack(tiles), "spectrum": np.concatenate(levels)}
        return Batch(items, np.array(cracked, np.int64), cells)

    def _tile(self, row: int, judge: Judge) -> NDArray[np.uint8]:
        tiles = inputs.photo_inputs(self._photos, row, self._settings)
        chosen = 0
        if inputs.count(tiles) > 1:
            # Most tiles of a cracked photo are sound. Its label holds for the most cracked one,
            # which in a sound photo is the one with most to teach.
            logits = judge(tiles)
            chosen = int((logits[:, 1] - logits[:, 0]).argmax())
        tile: NDArray[np.uint8] = tiles["image"][chosen]
        return tile
