"""Photos of 1,536 px a side, put together from the SDNET2018 tiles that were cut from them.

Only about half of each photo's tiles are at hand. A missing one is replaced by a sound tile of the
same photo, so cracks have gaps that real ones would not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks import public

_COLUMNS = 18  # Tiles are numbered from 1, row by row.
_SIDE = 6
_TILE_PX = 256


class Wall(NamedTuple):
    """`tiles` has rows of the manifest."""

    tiles: np.ndarray
    cracked_tiles: int


def walls(files: pd.DataFrame) -> Iterator[Wall]:
    """Blocks of 6 by 6 tiles, every three tiles across and down each photo."""
    rng = np.random.default_rng(0)
    numbers = files["path"].str.extract(r"-(\d+)")[0].astype(int) - 1
    for _, photo in files.groupby("group"):
        places = np.full((numbers[photo.index].max() // _COLUMNS + 1, _COLUMNS), -1)
        places.flat[numbers[photo.index]] = photo.index
        blocks = np.lib.stride_tricks.sliding_window_view(places, (_SIDE, _SIDE))[::3, ::3]
        for block in blocks.reshape(-1, _SIDE, _SIDE):
            spare = np.setdiff1d(photo.index[photo["label"] == "sound"], block)
            if len(spare):
                tiles = np.where(block < 0, np.resize(rng.permutation(spare), block.shape), block)
                yield Wall(tiles, int((files["label"][tiles.ravel()] == "cracked").sum()))


def picture(name: str, files: pd.DataFrame, wall: Wall) -> Image.Image:
    whole = Image.new("RGB", (_SIDE * _TILE_PX,) * 2)
    for (down, across), tile in np.ndenumerate(wall.tiles):
        with Image.open(public.folder(name) / files["path"][tile]) as piece:
            whole.paste(piece, (across * _TILE_PX, down * _TILE_PX))
    return whole
