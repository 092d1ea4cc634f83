"""Changes to a tile that training should see past, by name."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fissura_jobs.augmentation.brushes import Plane, Tile
from fissura_jobs.augmentation.drawing import draw_crack, draw_mark

# Close-ups must be cracked about as often as other tiles, or blur would come to mean "sound".
_ZOOMED_SOUND, _ZOOMED_CRACKED = 0.24, 0.45
_DRAWN_ON_CLOSE_UPS, _DRAWN_ON_OTHERS = 0.5, 0.2
_DRAWN_MARKS = 0.06


class Labelled(NamedTuple):
    """`cover` is each pixel's share of crack. It is known for sound tiles and drawn cracks."""

    tile: Tile
    cracked: bool
    cover: Plane | None


def augment(tile: Tile, cracked: bool, names: Collection[str], rng: Generator) -> Labelled:
    original = tile
    if "zoom" in names and rng.random() < (_ZOOMED_CRACKED if cracked else _ZOOMED_SOUND):
        tile = _zoom(tile, cracked, rng)
    drawn_share = _DRAWN_ON_OTHERS if tile is original else _DRAWN_ON_CLOSE_UPS
    widths_px = (3, 70) if tile is not original else (0.8, 6 if rng.random() < 0.5 else 70)
    for name, change in _CHANGES.items():
        if name in names:
            tile = change(tile, rng)
    cover = None if cracked else np.zeros(tile.shape[:2], np.float32)
    if "cracks" in names and not cracked and rng.random() < drawn_share:
        (tile, cover), cracked = draw_crack(tile, widths_px, rng), True
    if "marks" in names and rng.random() < _DRAWN_MARKS:
        tile = draw_mark(tile, rng)
    return Labelled(tile, cracked, cover)


def _zoom(tile: Tile, cracked: bool, rng: Generator) -> Tile:
    """A close-up, which makes wide cracks of narrow ones, if its label can be trusted.

    It could miss a faint crack, and from close up a joint cannot be told from a crack.
    """
    side = round(len(tile) * np.exp(rng.uniform(np.log(0.18), np.log(0.7))))
    line = _long_dark_line(tile)
    if (line is not None) != cracked:
        return tile
    if line is None:
        return _cut(tile, side, rng.integers(len(tile) - side + 1, size=2))
    corner = rng.choice(line) - rng.integers(side // 5, side * 4 // 5, 2)
    return _cut(tile, side, corner.clip(0, len(tile) - side))


def _long_dark_line(tile: Tile) -> NDArray[np.intp] | None:
    """The places of its pixels."""
    grey = cv2.blur(tile[..., 1], (3, 3))
    dark = (grey < 0.62 * np.median(grey[::4, ::4])).astype(np.uint8)
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(dark)
    lengths = boxes[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    if lengths.max(initial=0) < len(tile) / 4:
        return None
    return np.argwhere(patches == lengths.argmax() + 1)


def _cut(tile: Tile, side: int, corner: NDArray[np.int64]) -> Tile:
    piece = tile[corner[0] : corner[0] + side, corner[1] : corner[1] + side]
    return np.asarray(cv2.resize(piece, tile.shape[:2], interpolation=cv2.INTER_CUBIC), np.uint8)


def _rotate(tile: Tile, rng: Generator) -> Tile:
    turn = int(rng.integers(4))
    return np.asarray(cv2.rotate(tile, turn), np.uint8) if turn < 3 else tile


def _mirror(tile: Tile, rng: Generator) -> Tile:
    return np.asarray(cv2.flip(tile, 1), np.uint8) if rng.random() < 0.5 else tile


def _crop(tile: Tile, rng: Generator) -> Tile:
    trimmed = int(rng.integers(len(tile) // 5))
    corner = rng.integers(trimmed + 1, size=2)
    return _cut(tile, len(tile) - trimmed, corner) if rng.random() < 0.3 else tile


def _brightness(tile: Tile, rng: Generator) -> Tile:
    return _mapped(tile, rng.uniform(0.7, 1.25), 0)


def _contrast(tile: Tile, rng: Generator) -> Tile:
    gain = np.exp(rng.uniform(-0.3, 0.3))
    return _mapped(tile, gain, (1 - gain) * tile[::8, ::8].mean())


def _colour(tile: Tile, rng: Generator) -> Tile:
    saturation = 0 if rng.random() < 0.05 else rng.uniform(0.6, 1.4)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.normal(1, 0.05, (3, 1))
    return np.asarray(cv2.transform(tile, mixing), np.uint8)


def _mapped(tile: Tile, gain: float, offset: float) -> Tile:
    levels = np.clip(np.rint(np.arange(256) * gain + offset), 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(tile, levels), np.uint8)


_CHANGES: dict[str, Callable[[Tile, Generator], Tile]] = {
    "crop": _crop,
    "rotate": _rotate,
    "mirror": _mirror,
    "brightness": _brightness,
    "contrast": _contrast,
    "colour": _colour,
}
