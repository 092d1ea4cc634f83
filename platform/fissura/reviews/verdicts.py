"""One verdict for each recording and photo: a person's if there is one, else a model's."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from fissura.models import shipped
from fissura.models.voting import vote
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.tables import FILE_KEY, Row
from fissura.taps.widths import ESTIMATES

_UNSCORED = {"model": None, "label": None, "damaged": None, "unfamiliar": False}


def verdicts(
    files: pa.Table, findings: Snapshot, promotions: Snapshot, reviews: Snapshot
) -> Iterator[Row]:
    """Each file with its verdict, in order.

    `model_label` is what the serving model said, else the last one that scored it.
    `first_damaged` is whether the first one found damage.
    """
    if not len(files):
        return
    serving = shipped.or_promoted(promotions).values()
    found = defaultdict(list)
    for row in findings.read(where=keys.near(files, FILE_KEY)).to_pylist():
        found[row["dataset"], row["sha256"]].append(row)
    reviewed = {row["sha256"]: row for row in reviews.read().to_pylist() if row["label"]}
    for file in files.to_pylist():
        verdict = file | _UNSCORED
        if own := found[file["dataset"], file["sha256"]]:
            model = max(own, key=lambda row: (row["model"] in serving, row["revision"]))["model"]
            earliest = min(own, key=lambda row: row["revision"])
            first = vote([row for row in own if row["model"] == earliest["model"]])
            verdict |= vote([row for row in own if row["model"] == model]) | {
                "first_damaged": first["damaged"] and not first["unfamiliar"],
                "recorded_at": earliest["recorded_at"],
            }
        verdict |= {"model_label": verdict["label"], "reviewed_by": None}
        yield _overridden(verdict, review) if (review := reviewed.get(file["sha256"])) else verdict


def _overridden(verdict: Row, review: Row) -> Row:
    if review["label"] != verdict["label"]:
        verdict |= dict.fromkeys(ESTIMATES)
    return verdict | {
        "label": review["label"],
        "damaged": review["damaged"],
        "first_damaged": review["damaged"],
        "unfamiliar": False,
        "reviewed_by": review["recorded_by"],
        "reviewed_at": review["recorded_at"],
    }
