"""Running a model's ONNX graph."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from PIL import Image

from fissura.media.extracting import Settings
from fissura.models import inputs
from fissura.models.familiarity import signatures
from fissura.photos.features import grid
from fissura.taps.features import TapSettings

OUTPUTS = ("logits", "features", "maps")


@dataclass(frozen=True)
class Outputs:
    """Each array has one item a tap or a tile. `grids` has the shape of each photo's tiles."""

    logits: NDArray[np.float32]  # By member of the ensemble, then by class.
    features: NDArray[np.float32]
    signatures: NDArray[np.float64]
    grids: list[tuple[int, int]]

    @property
    def sizes(self) -> NDArray[np.int64]:
        """How many items each tap or photo has."""
        return np.asarray(np.prod(self.grids, axis=1))

    @property
    def starts(self) -> NDArray[np.int64]:
        """The first item of each."""
        sizes = self.sizes
        return np.asarray(sizes.cumsum() - sizes)

    def by_row(self, values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """One value a tile, as one grid a photo."""
        pieces = np.split(values, self.starts[1:])
        return [piece.reshape(shape) for piece, shape in zip(pieces, self.grids, strict=True)]


def load_runtime() -> Any:
    """ONNX Runtime, which reports usage to its makers unless it is told not to before it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def open_session(graph: Path | bytes, threads: int) -> Any:
    onnxruntime = load_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Network:
    """`threads` of 0 means one a core."""

    def __init__(self, graph: bytes, settings: Settings, threads: int = 0) -> None:
        is_tap = isinstance(settings, TapSettings)
        # A tile for each core is faster than all cores on one tile.
        self._session = open_session(graph, threads if is_tap else 1)
        self._workers = 1 if is_tap else threads or os.cpu_count() or 1
        self._settings = settings
        self._batch = 128 if is_tap else 1  # What fits the cache.

    def run_rows(self, rows: pa.Table) -> Outputs:
        if isinstance(self._settings, TapSettings):
            return self.run(inputs.tap_inputs(rows, self._settings))
        photos = [self.run(inputs.photo_inputs(rows, n, self._settings)) for n in range(len(rows))]
        sizes = zip(rows["width_px"].to_pylist(), rows["height_px"].to_pylist(), strict=True)
        return Outputs(
            np.concatenate([tiles.logits for tiles in photos]),
            np.concatenate([tiles.features for tiles in photos]),
            np.concatenate([tiles.signatures for tiles in photos]),
            [grid(width_px, height_px, self._settings) for width_px, height_px in sizes],
        )

    def run_picture(self, picture: Image.Image) -> Outputs:
        assert not isinstance(self._settings, TapSettings)
        tiles = self.run(inputs.picture_inputs(picture, self._settings))
        return replace(tiles, grids=[grid(*picture.size, self._settings)])

    def run(self, items: inputs.Inputs) -> Outputs:
        """Each item on its own."""
        run, waiting = partial(self._run, OUTPUTS[:2]), list(inputs.batches(items, self._batch))
        with ThreadPoolExecutor(self._workers) as pool:  # It starts no thread until it is used.
            batches = list((pool.map if waiting[1:] and self._workers > 1 else map)(run, waiting))
        logits, features = map(np.concatenate, zip(*batches, strict=True))
        return Outputs(logits, features, signatures(items), [(1, 1)] * len(logits))

    def maps(self, items: inputs.Inputs) -> NDArray[np.float32]:
        """What the first member's last convolution makes of each item, by channel."""
        return self._run(OUTPUTS[2:], items)[0][:, 0]

    def _run(self, names: tuple[str, ...], items: inputs.Inputs) -> list[NDArray[np.float32]]:
        # A network with one branch has one input.
        taken = {given.name: items[given.name] for given in self._session.get_inputs()}
        outputs: list[NDArray[np.float32]] = self._session.run(names, taken)
        return outputs
