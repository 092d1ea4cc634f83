"""A model's scores on groups that it never saw, and a report that shows why."""

import os

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.media.datasets import labelled_files
from fissura.models import inputs, registry
from fissura.models.bundle import Bundle
from fissura.models.promotion import Compared, compare
from fissura.models.scores import Scores, scores, scores_of, truth, unseen
from fissura.naming import page_place, plain
from fissura.store import places
from fissura.store.home import Home, HomeLike
from fissura.store.places import Place
from fissura_jobs import cluster
from fissura_jobs.documents import write_json
from fissura_jobs.evaluation import measures


class Evaluated(Scores):
    """`split` is `random` if the model met every group, and only the files are new to it.

    `left_out` counts the files that the leading scores are not of.
    """

    model: str
    dataset: str
    split: str
    left_out: int
    simulated: bool
    unfamiliar: int
    random_split: Scores | None
    baseline: Scores
    compared: Compared | None
    calibration: measures.Reliability
    noise: dict[str, float] | None
    widths: measures.Widths | None
    report: str | None


def evaluate(
    model: str,
    *,
    dataset: str,
    report: str | os.PathLike[str] | bool = True,
    home: HomeLike = None,
) -> Evaluated:
    """`report` is an HTML file, or True for one in the home. The result is written beside it."""
    home = Home.at(home)
    bundle = registry.load(home, model)
    card, path = bundle.card, _report_path(home, bundle, dataset, report)
    files = labelled_files(home, dataset, card.kind)
    if strange := sorted(set(files["label"].to_pylist()) - set(card.classes)):
        raise FissuraError(
            f"{bundle.name} knows {', '.join(card.classes)}, but not {', '.join(strange)}."
        )
    new = unseen(bundle, files)
    # A model of the papers' split may by chance have missed a group or two. They are no test.
    is_random = len(new.files) > len(new.groups) and card.recipe["split"] == "random"
    is_random |= not len(new.groups)
    tested = pa.concat_tables(new) if is_random else new.groups
    if not len(tested):
        raise FissuraError(f"{bundle.name} learnt from every file of {dataset!r}. Use another.")
    rows = inputs.read_rows(home, card.kind, tested)
    outputs = bundle.network.run_rows(rows)
    probabilities, classes = bundle.probabilities(rows, outputs), truth(card.classes, rows)
    if card.kind == "photo":
        guessed = measures.called_by_darkness(rows)
    else:
        guessed = np.full(len(rows), np.bincount(classes).argmax())
    result: Evaluated = {
        "model": bundle.name,
        "dataset": dataset,
        "split": "random" if is_random else "groups",
        **scores(bundle, rows, probabilities.argmax(axis=1)),
        "left_out": len(files) - len(tested),
        "simulated": card.simulated or pc.any(tested["simulated"]).as_py() or False,
        "unfamiliar": int(bundle.unfamiliar(outputs).sum()),
        "random_split": None if is_random else scores_of(home, bundle, new.files),
        "baseline": scores(bundle, rows, guessed),
        "compared": compare(home, bundle, files),
        "calibration": measures.reliability(probabilities, classes),
        "noise": measures.accuracy_in_noise(bundle, rows),
        "widths": measures.width_errors(card.classes, probabilities, classes),
        "report": str(path) if path else None,
    }
    if path:
        from fissura_jobs.evaluation.report import render  # Its libraries are slow to load.

        write_json(path.parent / f"{path.name.rpartition('.')[0]}.json", result)
        places.put(path, render(result, bundle, rows, outputs).encode())
    return result


def _report_path(
    home: Home, bundle: Bundle, dataset: str, report: str | os.PathLike[str] | bool
) -> Place | None:
    if report is False:
        return None
    cluster.require_extra(ray=False)
    if report is True:
        return home.reports / f"{bundle.name.replace('/', '-')}-on-{plain(dataset)}.html"
    return page_place(report)
