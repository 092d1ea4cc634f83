"""What a model says of itself."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fissura.models.familiarity import Familiar

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Card:
    format: int = FORMAT
    kind: str
    network: str
    classes: list[str]
    sound_class: str | None
    settings: dict[str, Any]
    temperature: float
    dataset: str
    data_version: dict[str, int]
    simulated: bool
    seed: int
    created: datetime
    losses: list[float]
    metrics: dict[str, Any]
    familiar: Familiar
