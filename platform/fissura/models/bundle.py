"""A saved model: an ONNX graph, its weights and its card, in one folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.media.extracting import DEFAULT_SETTINGS, Settings
from fissura.models.card import FORMAT, Card
from fissura.models.network import Network, softmax
from fissura.store.tables import FINDINGS

CARD, GRAPH, WEIGHTS, SEEN = "card.json", "model.onnx", "weights.safetensors", "seen.parquet"


class Bundle:
    """A model by its name, such as `tap/3`. `threads` of 0 means one a core."""

    def __init__(self, name: str, folder: Path, threads: int = 0) -> None:
        self.name = name
        self.folder = folder
        self._threads = threads
        try:
            fields: dict[str, Any] = msgspec.json.decode((folder / CARD).read_bytes())
            if fields["format"] > FORMAT:
                raise FissuraError(f"Model {name} was made by a newer Fissura. Upgrade to use it.")
            self.card = msgspec.convert(fields, Card)
        except (OSError, KeyError, TypeError, msgspec.DecodeError) as error:
            raise FissuraError(f"{folder / CARD} is damaged: {error}") from error
        self.settings: Settings = msgspec.convert(
            self.card.settings, type(DEFAULT_SETTINGS[self.card.kind])
        )

    @cached_property
    def _network(self) -> Network:
        return Network(self.folder / GRAPH, self.card.kind, self.settings, self._threads)

    def predict(self, rows: pa.Table) -> tuple[NDArray[np.float64], list[bool]]:
        """Each row's probability of each class, and whether it is unlike the training data."""
        outputs = list(self._network.run(rows))
        logits = np.reshape([logits for logits, _ in outputs], (-1, len(self.card.classes)))
        unfamiliar = [
            bool(self.card.familiar.excludes(parts).mean() >= 0.5) for _, parts in outputs
        ]
        return softmax(logits / self.card.temperature), unfamiliar

    def findings(self, rows: pa.Table) -> pa.Table:
        """`probability` is that of a crack for a photo, and that of the label for a tap."""
        probabilities, unfamiliar = self.predict(rows)
        is_tap = self.card.kind == "tap"
        found = [self.card.classes[best] for best in probabilities.argmax(axis=1)]
        sound = self.card.sound_class
        columns = {
            "dataset": rows["dataset"],
            "sha256": rows["sha256"],
            "tap": rows["tap"] if is_tap else [0] * len(rows),
            "model": [self.name] * len(rows),
            "label": found,
            "probability": (probabilities.max(axis=1) if is_tap else probabilities[:, 1]).round(4),
            "damaged": [label != sound if sound else labels.is_damaged(label) for label in found],
            "unfamiliar": unfamiliar,
        }
        return pa.table(columns, pa.schema(FINDINGS.columns))
