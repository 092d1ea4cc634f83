"""The report's pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from fissura.models.card import Epoch
from fissura_jobs.evaluation.measures import Reliability

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "o^sDvPX*"


def confusion(classes: list[str], counts: list[list[int]]) -> Figure:
    figure, axes = _chart("Called", "Is")
    shares = counts / np.maximum(np.sum(counts, axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        ink = "white" if share > 0.5 else "black"
        axes.text(column, row, f"{counts[row][column]:,}", ha="center", va="center", color=ink)
    axes.set_xticks(range(len(classes)), classes, parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    return figure


def learning_curves(epochs: Sequence[Epoch]) -> Figure:
    figure, axes = _chart("Epoch", "")
    numbers = range(1, len(epochs) + 1)
    for (name, field), colour, line in zip(
        [
            ("training loss", "loss"),
            ("validation Brier score", "brier"),
            ("validation accuracy", "accuracy"),
        ],
        _COLOURS,
        ["-", "--", ":"],
        strict=False,
    ):
        values = [getattr(epoch, field) for epoch in epochs]
        axes.plot(numbers, values, line, marker=".", color=colour, label=name)
    axes.set_ylim(bottom=0)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(frameon=False)
    return figure


def calibration(found: Reliability) -> Figure:
    figure, axes = _chart("Probability given", "Share that came true")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    bins = found["bins"]
    axes.plot([b["claimed"] for b in bins], [b["observed"] for b in bins], "o-", color=_COLOURS[0])
    for b in bins:
        place = (b["claimed"], b["observed"])
        axes.annotate(b["count"], place, (0, 6), textcoords="offset points", ha="center", size=8)
    axes.set_ylim(-0.03, 1.1)
    return figure


def noise(accuracy_by_db: Mapping[str, float], clean: float) -> Figure:
    figure, axes = _chart("Signal to white noise (dB)", "Accuracy")
    ratios = list(map(int, accuracy_by_db))
    axes.plot(ratios, list(accuracy_by_db.values()), "o-", color=_COLOURS[0], label="with noise")
    axes.axhline(clean, linestyle=":", color="grey", label="without")
    axes.set(xticks=ratios, ylim=(0, 1.03))
    axes.legend(frameon=False, loc="lower right")
    return figure


def embedding(
    features: NDArray[np.float32], classes: NDArray[np.int64], names: list[str]
) -> Figure:
    figure, axes = _chart("", "")
    # The exact method would take minutes, and nothing depends on where a point lands.
    perplexity = min(30, (len(features) - 1) / 3)
    points = TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(features)
    for number in np.unique(classes):
        style = {
            "color": _COLOURS[number % len(_COLOURS)],
            "marker": _MARKERS[number % len(_MARKERS)],
        }
        axes.scatter(*points[classes == number].T, s=12, alpha=0.7, **style)
    # Given apart from the points, as matplotlib hides a label that starts with an underscore.
    legend = axes.legend(axes.collections, [names[n] for n in np.unique(classes)], frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(xticks=[], yticks=[])
    return figure


def _chart(across: str, up: str) -> tuple[Figure, Any]:
    figure = Figure((4.6, 3.5), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
