"""A dataset's files, and its labelled examples."""

import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILES


def dataset_files(home: Home, dataset: str) -> pa.Table:
    files = Snapshot(home, FILES).read()
    found = files.filter(pc.field("dataset") == dataset)
    if not len(found):
        others = ", ".join(sorted(pc.unique(files["dataset"]).to_pylist()))
        advice = f"There is: {others}." if others else "Run `fissura ingest` first."
        raise FissuraError(f"There is no dataset {dataset!r}. {advice}")
    return found.sort_by("sha256")


def labelled_files(home: Home, dataset: str, kind: str) -> pa.Table:
    """As `labelled`, of a dataset that must have some, and no label that is not a class."""
    files = dataset_files(home, dataset)
    stated = files.filter((pc.field("kind") == kind) & pc.field("label").is_valid())
    if not len(stated):
        raise FissuraError(
            f"Dataset {dataset!r} has no labelled {kind}s. Ingest it again with a manifest.csv "
            "of path,label,group, or with folders named after the classes."
        )
    for row in stated.select(["path", "label"]).to_pylist():
        if labels.class_of(kind, row["label"]) is None:
            raise FissuraError(f"{row['path']} is labelled {row['label']!r}, not cracked or sound.")
    return labelled(stated, kind)


def labelled(files: pa.Table, kind: str) -> pa.Table:
    """The files that have a class, with that as their `label`, and with a `group` for each.

    A file without a group is in that of its crack or, failing that, in one of its own, so the taps
    of one recording always stay together.
    """
    rows = files.filter((pc.field("kind") == kind) & pc.field("label").is_valid()).to_pylist()
    for row in rows:
        crack = row["crack"] and f"{row['structure']}/{row['crack']}"
        row["label"] = labels.class_of(kind, row["label"])
        row["group"] = row["group"] or crack or row["sha256"]
    return FILES.rows([row for row in rows if row["label"]])
