"""How well a model does on labelled files that it never saw."""

from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fissura.models import inputs
from fissura.models.bundle import Bundle
from fissura.store import keys
from fissura.store.home import Home

_RESAMPLES = 1000


class Scores(TypedDict):
    """`confusion[i][j]` counts examples of `classes[i]` that were called `classes[j]`."""

    count: int
    groups: int
    accuracy: float
    accuracy_interval: list[float]
    f1: float | None
    f1_interval: list[float] | None
    classes: list[str]
    confusion: list[list[int]]


class Unseen(NamedTuple):
    """Files of groups that a model never met, and new files of groups that it did meet."""

    groups: pa.Table
    files: pa.Table


def unseen(bundle: Bundle, files: pa.Table) -> Unseen:
    learnt = keys.among("sha256", bundle.seen["sha256"])
    met = files.filter(learnt | keys.among("group", bundle.seen["group"]))
    known_group = keys.among("group", pc.unique(met["group"]))
    return Unseen(files.filter(~known_group), files.filter(known_group & ~learnt))


def scores_of(home: Home, bundle: Bundle, files: pa.Table) -> Scores | None:
    if not len(files):
        return None
    rows = inputs.read_rows(home, bundle.card.kind, files)
    probabilities = bundle.probabilities(rows, bundle.network.run_rows(rows))
    return scores(bundle, rows, probabilities.argmax(axis=1))


def scores(bundle: Bundle, rows: pa.Table, called: NDArray[np.intp]) -> Scores:
    """`called` has a class number for each labelled row. Intervals are of 95%.

    Files of one group tend to be right or wrong together, so it is groups that are resampled.
    """
    classes = bundle.card.classes
    groups = pc.index_in(rows["group"], pc.unique(rows["group"])).to_numpy()
    by_group = np.zeros((groups.max() + 1, len(classes), len(classes)))
    np.add.at(by_group, (groups, truth(classes, rows), called), 1)
    rng = np.random.default_rng(0)
    resampled = np.array(
        [np.tensordot(rng.exponential(size=len(by_group)), by_group, 1) for _ in range(_RESAMPLES)]
    )
    confusion = by_group.sum(axis=0)
    # Half a mistake more, since none in a few examples is no proof of none in many.
    mistakes = np.outer(confusion.any(axis=1), np.ones(len(classes))) * (1 - np.eye(len(classes)))
    resampled += rng.gamma(0.5, size=(_RESAMPLES, 1, 1)) * mistakes / mistakes.sum()
    # A class that is neither present nor called has no F1.
    scored = confusion.any(axis=0) | confusion.any(axis=1)
    if len(classes) == 2 and bundle.card.sound_class:
        scored[0] = False
    both = np.concatenate([confusion[None], resampled])
    right = np.diagonal(both, axis1=1, axis2=2)
    accuracy = right.sum(axis=1) / both.sum(axis=(1, 2))
    f1 = 2 * right[:, scored] / (both.sum(axis=1) + both.sum(axis=2))[:, scored]
    return {
        "count": len(rows),
        "groups": len(by_group),
        "accuracy": round(float(accuracy[0]), 4),
        "accuracy_interval": _interval(accuracy),
        "f1": round(float(f1[0].mean()), 4) if scored.any() else None,
        "f1_interval": _interval(f1.mean(axis=1)) if scored.any() else None,
        "classes": classes,
        "confusion": confusion.astype(int).tolist(),
    }


def truth(classes: list[str], rows: pa.Table) -> NDArray[np.int64]:
    return np.array([classes.index(label) for label in rows["label"].to_pylist()], np.int64)


def _interval(values: NDArray[np.float64]) -> list[float]:
    """Of the resampled values, and round the measured one, which comes first."""
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return [round(float(end), 4) for end in (min(low, values[0]), max(high, values[0]))]
