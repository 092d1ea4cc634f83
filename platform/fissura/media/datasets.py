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
    """The files that have a label, with `label` as the class to learn and a `group` for each.

    A file without a group is in that of its crack or, failing that, in one of its own, so the taps
    of one recording always stay together.
    """
    files = dataset_files(home, dataset)
    rows = files.filter((pc.field("kind") == kind) & pc.field("label").is_valid()).to_pylist()
    if not rows:
        raise FissuraError(
            f"Dataset {dataset!r} has no labelled {kind}s. Ingest it again with a manifest.csv "
            "of path,label,group, or with folders named after the classes."
        )
    for row in rows:
        label = labels.class_of(kind, row["label"])
        if label is None:
            raise FissuraError(f"{row['path']} is labelled {row['label']!r}, not cracked or sound.")
        crack = row["crack"] and f"{row['structure']}/{row['crack']}"
        row.update(label=label, group=row["group"] or crack or row["sha256"])
    return FILES.rows(rows)
