"""What the workers are to train."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fissura.media.extracting import Settings
from fissura.store.home import Home


@dataclass(frozen=True)
class Plan:
    """`epochs` of None means the recipe's. `folder` is one that all the workers can reach."""

    home: Home
    kind: str
    files: pa.Table
    classes: list[str]
    settings: Settings
    epochs: int | None
    seed: int
    folder: Path
