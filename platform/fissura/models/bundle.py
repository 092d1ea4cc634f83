"""A saved model: an ONNX graph, its weights and its card, in one folder."""

import hashlib
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.media.extracting import DEFAULT_SETTINGS, Settings
from fissura.models.card import FORMAT, Card
from fissura.models.network import Network, Outputs
from fissura.store import places
from fissura.store.places import Place
from fissura.store.tables import FINDINGS
from fissura.taps import widths

CARD, GRAPH, WEIGHTS, SEEN = "card.json", "model.onnx", "weights.safetensors", "seen.parquet"


def _damaged(file: Place, cause: object) -> FissuraError:
    return FissuraError(f"{file} is damaged: {cause}. Restore it, or promote another model.")


class Bundle:
    """A model by its name, such as `tap/3`. `threads` of 0 means one a core."""

    def __init__(self, name: str, folder: Place, threads: int = 0) -> None:
        self.name = name
        self.folder = folder
        self.threads = threads
        try:
            fields: dict[str, Any] = msgspec.json.decode(places.get(folder / CARD) or b"")
            if fields["format"] > FORMAT:
                raise FissuraError(
                    f"Model {name} was made by a newer Fissura, in format {fields['format']}. "
                    f"This one reads format {FORMAT}. Upgrade to use it."
                )
            self.card = msgspec.convert(fields, Card)
            self.settings: Settings = msgspec.convert(
                self.card.settings, type(DEFAULT_SETTINGS[self.card.kind])
            )
        except (KeyError, TypeError, msgspec.DecodeError) as error:
            raise _damaged(folder / CARD, error) from error

    @cached_property
    def network(self) -> Network:
        graph = places.get(self.folder / GRAPH) or b""
        # A graph with a few wrong bytes would still run, and give wrong answers.
        if hashlib.sha256(graph).hexdigest() != self.card.graph_sha256:
            raise _damaged(self.folder / GRAPH, "it is not the graph that its card names")
        return Network(graph, self.settings, self.threads)

    @cached_property
    def seen(self) -> pa.Table:
        """The `sha256` and `group` of each file that it learnt from or was calibrated on."""
        try:
            return pq.ParquetFile(pa.BufferReader(places.get(self.folder / SEEN) or b"")).read()
        except pa.ArrowInvalid as error:
            raise _damaged(self.folder / SEEN, error) from error

    def unfamiliar(self, outputs: Outputs) -> NDArray[np.bool_]:
        """For each tap or photo, whether half or more of it is unlike the training data."""
        strange = self.card.familiar.excludes(outputs.signatures).astype(int)
        return np.asarray(2 * np.add.reduceat(strange, outputs.starts) >= outputs.sizes)

    def tiles(self, outputs: Outputs) -> NDArray[np.float64]:
        """The probability of a crack in each tile of one photo, as a grid."""
        (tiles,) = outputs.by_row(self.card.calibration.parts(outputs)[:, 1])
        return tiles

    def probabilities(self, rows: pa.Table, outputs: Outputs) -> NDArray[np.float64]:
        """Each tap's or photo's probability of each class."""
        return self.card.calibration.wholes(outputs)

    def findings(self, rows: pa.Table, outputs: Outputs | None = None) -> pa.Table:
        """`probability` is that of a crack for a photo, and that of the label for a tap."""
        if not len(rows):
            return FINDINGS.rows([])
        outputs = outputs or self.network.run_rows(rows)
        probabilities = self.probabilities(rows, outputs)
        classes, sound = self.card.classes, self.card.sound_class
        damaged = [label != sound if sound else labels.is_damaged(label) for label in classes]
        best, is_tap = probabilities.argmax(axis=1), self.card.kind == "tap"
        widths_mm = labels.widths_mm(classes)
        columns = {
            "dataset": rows["dataset"],
            "sha256": rows["sha256"],
            "tap": rows["tap"] if is_tap else [0] * len(rows),
            "model": [self.name] * len(rows),
            "label": pa.array(classes).take(best),
            "probability": (probabilities.max(axis=1) if is_tap else probabilities[:, 1]).round(4),
            "damaged": pa.array(damaged, pa.bool_()).take(best),
            "unfamiliar": self.unfamiliar(outputs),
            **dict.fromkeys(widths.ESTIMATES, pa.nulls(len(rows), pa.float64())),
            **(widths.estimate(probabilities, widths_mm) if widths_mm else {}),
        }
        return pa.table(columns, pa.schema(FINDINGS.columns))
