"""For each kind of input: the network, its examples and how long and fast it learns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from torch import nn

from fissura_jobs.networks.dual_input import DualInput
from fissura_jobs.networks.tscnn import TSCNN
from fissura_jobs.training.examples import Examples, PhotoExamples, TapExamples


@dataclass(frozen=True)
class Recipe:
    """`build` takes the number of classes, and both callables take the feature settings."""

    network: str
    build: Callable[[int, Any], nn.Module]
    examples: Callable[[pa.Table, Any], Examples]
    epochs: int
    batch: int
    learning_rate: float


RECIPES = {
    "tap": Recipe(
        "tscnn", lambda n, settings: TSCNN(n, settings.shape), TapExamples, 30, 32, 0.006
    ),
    "photo": Recipe("dual-input", lambda n, _: DualInput(n), PhotoExamples, 8, 32, 0.002),
}
