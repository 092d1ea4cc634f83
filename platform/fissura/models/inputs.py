"""Feature rows as the arrays that networks take, for training and scoring alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fissura.photos import images
from fissura.photos.features import PhotoSettings, cut_tiles
from fissura.store import views
from fissura.store.home import Home
from fissura.store.tables import FEATURES
from fissura.taps.features import TapSettings

# By the name of the network's input. Each array has one item a tap or a tile.
Inputs = dict[str, NDArray[Any]]

COLUMNS = {
    "tap": ["dataset", "sha256", "tap", "mfcc", "settings"],
    "photo": ["dataset", "sha256", "width_px", "height_px", "original", "spectra", "settings"],
}


def read_rows(home: Home, kind: str, files: pa.Table) -> pa.Table:
    """The taps or photos of `files`, with their descriptions and the columns that inputs need."""
    return views.read_described(home, FEATURES[kind], files, COLUMNS[kind])


def tap_inputs(taps: pa.Table, settings: TapSettings) -> Inputs:
    return {"mfcc": pc.list_flatten(taps["mfcc"]).to_numpy().reshape(-1, *settings.shape)}


def photo_inputs(photos: pa.Table, row: int, settings: PhotoSettings) -> Inputs:
    """The tiles of one photo."""
    picture = images.decode(photos["original"][row].as_py()).picture
    spectra = np.frombuffer(photos["spectra"][row].as_py(), np.uint8)
    return {
        "image": np.stack(cut_tiles(picture, settings)),
        "spectrum": spectra.reshape(-1, settings.bins, settings.bins),
    }


def select(inputs: Inputs, items: slice | NDArray[np.intp]) -> Inputs:
    return {name: array[items] for name, array in inputs.items()}


def count(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def batches(inputs: Inputs, size: int) -> Iterator[Inputs]:
    return (select(inputs, slice(start, start + size)) for start in range(0, count(inputs), size))
