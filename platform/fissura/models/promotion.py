"""Letting a model serve, once it has been held against the one that does."""

from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.media.datasets import labelled, reviewed_files
from fissura.models import inputs, registry
from fissura.models.bundle import Bundle
from fissura.models.scores import unseen
from fissura.store import keys
from fissura.store.home import Home, HomeLike

_MOST_FILES = 3000


class Compared(TypedDict):
    """The mean, over the classes, of the share of each that a model gets right."""

    serving: str
    count: int
    balanced_accuracy: float
    serving_balanced_accuracy: float


class Promoted(TypedDict):
    model: str
    compared: Compared | None
    notes: list[str]


def promote(model: str, *, force: bool = False, home: HomeLike = None) -> Promoted:
    """Let `model` serve in place of the one of its kind that does now, unless it does worse."""
    home = Home.at(home)
    bundle = registry.load(home, model)
    compared, notes = None, []
    if not force and (serving := registry.serving(home).get(bundle.card.kind)) != bundle.name:
        compared = compare(home, bundle, labelled(reviewed_files(home), bundle.card.kind))
        if compared is None:
            notes = [
                f"No labelled files are new to both {bundle.name} and {serving}: not compared."
            ]
        else:
            notes = [
                f"On {compared['count']:,} examples that neither saw, {bundle.name} has a balanced "
                f"accuracy of {compared['balanced_accuracy']:.3f}, and {serving} of "
                f"{compared['serving_balanced_accuracy']:.3f}."
            ]
            if compared["balanced_accuracy"] < compared["serving_balanced_accuracy"]:
                raise FissuraError(f"{notes[0]} To let the worse one serve, add --force.")
    registry.serve(home, bundle)
    return {"model": bundle.name, "compared": compared, "notes": notes}


def compare(home: Home, bundle: Bundle, files: pa.Table) -> Compared | None:
    """`bundle` and the serving model, on those labelled `files` whose groups neither of them met.

    Simulated files count only where there are no real ones. A class that a model does not know is
    one that it gets wrong.
    """
    name = registry.serving(home).get(bundle.card.kind, bundle.name)
    if name == bundle.name:
        return None
    serving = registry.load(home, name)
    files = files.filter(keys.among("label", bundle.card.classes + serving.card.classes))
    fair = unseen(bundle, files).groups
    fair = fair.filter(keys.among("sha256", unseen(serving, files).groups["sha256"]))
    real = fair.filter(~pc.field("simulated"))
    fair = keys.firsts(real if len(real) else fair, ["sha256"]).sort_by("sha256")
    if not len(fair):
        return None
    rows = inputs.read_rows(home, bundle.card.kind, fair.slice(0, _MOST_FILES))
    return {
        "serving": name,
        "count": len(rows),
        "balanced_accuracy": _balanced_accuracy(bundle, rows),
        "serving_balanced_accuracy": _balanced_accuracy(serving, rows),
    }


def _balanced_accuracy(bundle: Bundle, rows: pa.Table) -> float:
    """Plain accuracy would favour a model that calls nearly everything sound."""
    actual = rows["label"].to_numpy()
    right = bundle.findings(rows)["label"].to_numpy() == actual
    return round(float(np.mean([right[actual == label].mean() for label in set(actual)])), 4)
