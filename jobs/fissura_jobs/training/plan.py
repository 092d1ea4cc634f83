"""What is to be trained."""

import logging
import os
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.media.datasets import LEAST_EXAMPLES, LEAST_GROUPS, labelled_files
from fissura.models import inputs
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FEATURES, FILE_KEY, FILES, REVIEWS
from fissura.taps.features import TapSettings
from fissura_jobs.augmentation.noise import Windows, read_noise
from fissura_jobs.training import recipes
from fissura_jobs.training.recipes import Recipe
from fissura_jobs.training.splits import Split, split

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Data:
    """A dataset's labelled files as they stood at `version`. `examples` counts taps or photos."""

    home: Home
    kind: str
    name: str
    version: dict[str, int]
    files: pa.Table
    classes: list[str]
    sound_class: str | None
    examples: int
    noise: Windows | None

    @classmethod
    def read(
        cls,
        home: Home,
        kind: str,
        name: str,
        noise: str | os.PathLike[str] | None = None,
        sound: str | None = None,
        with_reviews: bool = False,
    ) -> "Data":
        tables = FILES, FEATURES[kind], REVIEWS
        version = {table.name: Snapshot(home, table).version for table in tables}
        files = labelled_files(home, name, kind, with_reviews)
        classes = labels.ordered(set(files["label"].to_pylist()))
        sound = _sound_class(classes, sound)
        classes.sort(key=lambda label: label != sound)
        rows = views.read_described(home, FEATURES[kind], files, FILE_KEY)
        counts = Counter(rows["label"].to_pylist())
        rarest = min(classes, key=lambda label: counts[label])
        if len(classes) > 1 and counts[rarest] < LEAST_EXAMPLES:
            raise FissuraError(
                f"{rarest!r} has only {counts[rarest]} {kind}(s). Each class needs at least "
                f"{LEAST_EXAMPLES}, from {LEAST_GROUPS} or more groups."
            )
        if noise and kind != "tap":
            raise FissuraError("Recorded noise is for tap models.")
        recorded = read_noise(noise, TapSettings()) if noise else None
        return cls(home, kind, name, version, files, classes, sound, len(rows), recorded)

    @property
    def fingerprint(self) -> object:
        noise = None if self.noise is None else self.noise.tobytes()
        return (
            self.name,
            self.files.select(["sha256", "label", "group"]).to_pydict(),
            self.classes,
            noise,
        )


@dataclass(frozen=True)
class Plan:
    data: Data
    recipe: Recipe
    split: Split
    seed: int

    @classmethod
    def make(cls, data: Data, options: dict[str, Any], seed: int) -> "Plan":
        are_widths = labels.widths_mm(data.classes) is not None
        made = split(data.files, recipes.choose(data.kind, options), seed)
        examples = data.examples * len(made.seen) // len(data.files)
        recipe = recipes.choose(data.kind, options, examples, are_widths)
        if data.noise is not None and not recipe.is_noisy:
            recipe = replace(recipe, augment=(*recipe.augment, "noise"))
        return cls(data, recipe, made, seed)

    def read(self, files: pa.Table) -> pa.Table:
        return inputs.read_rows(self.data.home, self.data.kind, files)

    def folds(self, rows: pa.Table) -> NDArray[np.int64]:
        """The fold of each of these taps or photos of seen files."""
        seen = self.split.seen
        return np.asarray(seen["fold"].take(keys.positions(rows, seen, FILE_KEY)))


def _sound_class(classes: list[str], stated: str | None) -> str | None:
    if stated is None:
        if labels.is_damaged(classes[0]) is False:
            return classes[0]
        if labels.is_damaged(classes[0]) is None:
            log.info("No class is known to mean sound. Name it with --sound, or none means damage.")
        return None
    stated = labels.normalise(stated)
    if stated not in classes or labels.is_damaged(stated):
        raise FissuraError(f"{stated!r} cannot mean sound. The classes are: {', '.join(classes)}.")
    return stated
