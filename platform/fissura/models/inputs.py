"""Feature rows as the arrays that networks take, for training and scoring alike.

Features that were stored with other settings than a model's are made again from what is kept.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image

from fissura.errors import FissuraError
from fissura.media.extracting import encode_settings
from fissura.photos import images
from fissura.photos.features import PhotoSettings, cut_tiles, spectra
from fissura.store import views
from fissura.store.home import Home
from fissura.store.tables import FEATURES
from fissura.taps.features import TapSettings, mfcc

# By the name of the network's input. Each array has one item a tap or a tile.
Inputs = dict[str, NDArray[Any]]

COLUMNS = {
    "tap": ["dataset", "sha256", "tap", "window", "mfcc", "settings"],
    "photo": ["dataset", "sha256", "width_px", "height_px", "original", "spectra", "settings"],
}


def read_rows(home: Home, kind: str, files: pa.Table) -> pa.Table:
    """The taps or photos of `files` in a fixed order, with the columns that inputs need."""
    rows = views.read_described(home, FEATURES[kind], files, COLUMNS[kind])
    return rows.sort_by([(name, "ascending") for name in FEATURES[kind].key])


def tap_inputs(taps: pa.Table, settings: TapSettings) -> Inputs:
    if pc.unique(taps["settings"]).to_pylist() != [encode_settings(settings)]:
        return {"mfcc": mfcc(tap_windows(taps, settings), settings)}
    return {"mfcc": pc.list_flatten(taps["mfcc"]).to_numpy().reshape(-1, *settings.shape)}


def tap_windows(taps: pa.Table, settings: TapSettings) -> NDArray[np.int16]:
    for stored in pc.unique(taps["settings"]).to_pylist():
        if msgspec.json.decode(stored, type=TapSettings).cut != settings.cut:
            raise FissuraError(
                "These taps were cut with other settings than the model's, and their recordings "
                "are not kept. Ingest them again as a new dataset."
            )
    joined = b"".join(taps["window"].to_pylist())
    return np.frombuffer(joined, np.int16).reshape(-1, settings.window)


def photo_inputs(photos: pa.Table, row: int, settings: PhotoSettings) -> Inputs:
    """The tiles of one photo."""
    picture = images.decode(photos["original"][row].as_py()).picture
    if photos["settings"][row].as_py() != encode_settings(settings):
        return picture_inputs(picture, settings)
    return picture_inputs(
        picture, settings, np.frombuffer(photos["spectra"][row].as_py(), np.uint8)
    )


def picture_inputs(
    picture: Image.Image, settings: PhotoSettings, levels: NDArray[np.uint8] | None = None
) -> Inputs:
    """`levels` are its spectra, if they are at hand."""
    levels = spectra(picture, settings) if levels is None else levels
    return {
        "image": np.stack(cut_tiles(picture, settings)),
        "spectrum": levels.reshape(-1, settings.bins, settings.bins),
    }


def select(inputs: Inputs, items: slice | NDArray[np.intp]) -> Inputs:
    return {name: array[items] for name, array in inputs.items()}


def count(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def batches(inputs: Inputs, size: int) -> Iterator[Inputs]:
    return (select(inputs, slice(start, start + size)) for start in range(0, count(inputs), size))
