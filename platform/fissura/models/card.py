"""What a model says of itself."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fissura.models.calibration import Calibration
from fissura.models.familiarity import Familiar

FORMAT = 1


@dataclass(frozen=True)
class Epoch:
    """One pass over the training data. `brier` and `accuracy` are of the validation groups."""

    loss: float
    brier: float
    accuracy: float


@dataclass(frozen=True, kw_only=True)
class Card:
    format: int = FORMAT
    kind: str
    network: str
    graph_sha256: str
    classes: list[str]
    sound_class: str | None
    settings: dict[str, Any]
    recipe: dict[str, Any]
    calibration: Calibration
    dataset: str
    data_version: dict[str, int]
    simulated: bool
    seed: int
    created: datetime
    metrics: dict[str, Any]
    epochs: list[Epoch]
    familiar: Familiar
