"""Running a model's ONNX graph on feature rows."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fissura.errors import FissuraError
from fissura.media.extracting import Settings, decode_settings
from fissura.models import inputs
from fissura.models.familiarity import signatures
from fissura.photos.features import PhotoSettings, grid
from fissura.taps.features import TapSettings

_BATCH = {"tap": 128, "photo": 4}
_TILE_CERTAINTY = (0.02, 0.995)  # No one tile is believed beyond this.


class Network:
    def __init__(self, graph: Path, kind: str, settings: Settings, threads: int = 0) -> None:
        # ONNX Runtime reports usage to its makers unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise FissuraError(f"{graph} is damaged: {error}") from error
        self.kind = kind
        self.settings = settings

    def run(self, rows: pa.Table) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """For each tap or photo, its uncalibrated logits and the signature of each of its parts."""
        for stored in pc.unique(rows["settings"]).to_pylist():
            if decode_settings(self.kind, stored) != self.settings:
                raise FissuraError(
                    f"These {self.kind}s' features were made with other settings than the "
                    "model's. Ingest them again as a new dataset, or train a model on them."
                )
        if isinstance(self.settings, TapSettings):
            if len(rows):
                taps = inputs.tap_inputs(rows, self.settings)
                yield from zip(self._logits(taps), signatures(taps)[:, None], strict=True)
        else:
            for row in range(len(rows)):
                yield self._photo(rows, row, self.settings)

    def _photo(
        self, rows: pa.Table, row: int, settings: PhotoSettings
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        tiles = inputs.photo_inputs(rows, row, settings)
        shape = grid(rows["width_px"][row].as_py(), rows["height_px"][row].as_py(), settings)
        cracked = whole_photo(softmax(self._logits(tiles))[:, 1].reshape(shape))
        return np.log(np.maximum([1 - cracked, cracked], 1e-12)), signatures(tiles)

    def _logits(self, items: inputs.Inputs) -> NDArray[np.float64]:
        batches = inputs.batches(items, _BATCH[self.kind])
        return np.concatenate([self._session.run(None, b)[0] for b in batches], dtype=np.float64)


def softmax(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: NDArray[np.float64] = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def whole_photo(tiles: NDArray[np.float64]) -> float:
    """The probability of a crack somewhere, from that of each tile in the grid.

    A crack runs on into the next tile, and a stain that fools one tile does not. So the photo's
    odds are those of a pair of neighbours being cracked, averaged over every pair. The highest
    pair would find a crack in any wall that is large enough.
    """
    if tiles.size == 1:
        return float(tiles.item())
    tiles = tiles.clip(*_TILE_CERTAINTY)
    odds = tiles / (1 - tiles)
    pairs = [odds[1:] * odds[:-1], odds[:, 1:] * odds[:, :-1]]
    pairs += [odds[1:, 1:] * odds[:-1, :-1], odds[1:, :-1] * odds[:-1, 1:]]
    mean = float(np.concatenate([pair.ravel() for pair in pairs]).mean())
    return mean / (1 + mean)
