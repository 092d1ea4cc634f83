"""A model's scores on groups that it never saw."""

from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fissura.errors import FissuraError
from fissura.media.datasets import labelled_files
from fissura.models import inputs, registry
from fissura.models.bundle import SEEN, Bundle
from fissura.store import keys
from fissura.store.home import Home, HomeLike


class Scores(TypedDict):
    """`confusion[i][j]` counts examples of `classes[i]` that were called `classes[j]`."""

    count: int
    groups: int
    accuracy: float
    f1: float | None
    classes: list[str]
    confusion: list[list[int]]
    unfamiliar: int


class Evaluated(Scores):
    """`left_out` counts the files that the model learnt from, or that share a group with one."""

    model: str
    dataset: str
    left_out: int
    simulated: bool


def evaluate(model: str, *, dataset: str, home: HomeLike = None) -> Evaluated:
    home = Home.at(home)
    bundle = registry.load(home, model)
    files = labelled_files(home, dataset, bundle.card.kind)
    seen = pq.read_table(bundle.folder / SEEN)
    met = files.filter(keys.among("sha256", seen["sha256"]) | keys.among("group", seen["group"]))
    unseen = files.filter(~keys.among("group", met["group"]))
    if not len(unseen):
        raise FissuraError(f"{model} learnt from every group of {dataset!r}. Use another dataset.")
    return {
        "model": model,
        "dataset": dataset,
        **scores_on(home, bundle, unseen),
        "left_out": len(files) - len(unseen),
        "simulated": bundle.card.simulated or pc.any(unseen["simulated"]).as_py() or False,
    }


def scores_on(home: Home, bundle: Bundle, files: pa.Table) -> Scores:
    """Scores on the taps or photos of labelled `files`."""
    card = bundle.card
    if strange := sorted(set(files["label"].to_pylist()) - set(card.classes)):
        raise FissuraError(
            f"{bundle.name} knows {', '.join(card.classes)}, but not {', '.join(strange)}."
        )
    rows = inputs.read_rows(home, card.kind, files)
    probabilities, unfamiliar = bundle.predict(rows)
    truth = [card.classes.index(label) for label in rows["label"].to_pylist()]
    confusion = np.zeros((len(card.classes),) * 2, int)
    np.add.at(confusion, (truth, probabilities.argmax(axis=1)), 1)
    # A class that is neither present nor predicted has no F1.
    occurrences = confusion.sum(axis=0) + confusion.sum(axis=1)
    scored = [1] if len(card.classes) == 2 and card.sound_class else range(len(card.classes))
    f1 = [2 * confusion[c, c] / occurrences[c] for c in scored if occurrences[c]]
    return {
        "count": len(rows),
        "groups": len(pc.unique(files["group"])),
        "accuracy": round(float(confusion.trace() / len(rows)), 4),
        "f1": round(float(np.mean(f1)), 4) if f1 else None,
        "classes": card.classes,
        "confusion": confusion.tolist(),
        "unfamiliar": sum(unfamiliar),
    }
