"""A dataset's files, and its labelled examples."""

from collections import Counter
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FEATURES, FILE_KEY, FILES, REVIEWS

# Of each class. One group is to learn from, one to calibrate on and one to test on.
LEAST_EXAMPLES, LEAST_GROUPS = 10, 3


class Need(TypedDict):
    """What a class has, and how much more of each it takes to train."""

    label: str
    examples: int
    groups: int
    more_examples: int
    more_groups: int


def reviewed_files(home: Home) -> pa.Table:
    """Every file, and whether it is `reviewed`. A review's label replaces the file's own."""
    files, reviews = Snapshot(home, FILES).read(), Snapshot(home, REVIEWS).read()
    verdicts = reviews["label"].take(keys.positions(files, reviews, ["sha256"]))
    label = pc.coalesce(verdicts, files["label"])
    files = files.set_column(files.column_names.index("label"), "label", label)
    return files.append_column("reviewed", pc.is_valid(verdicts))


def dataset_files(home: Home, dataset: str, with_reviews: bool = False) -> pa.Table:
    """`with_reviews` adds the files of other datasets that a person has reviewed."""
    files = reviewed_files(home)
    found = files.filter(pc.field("dataset") == dataset)
    if not len(found):
        others = ", ".join(sorted(pc.unique(files["dataset"]).to_pylist()))
        advice = f"There is: {others}." if others else "Run `fissura ingest` first."
        raise FissuraError(f"There is no dataset {dataset!r}. {advice}")
    if with_reviews:
        more = keys.unknown(files.filter(pc.field("reviewed")), found, ["sha256"])
        found = pa.concat_tables([found, keys.firsts(more, ["sha256"])])
    return found.sort_by("sha256")


def labelled_files(home: Home, dataset: str, kind: str, with_reviews: bool = False) -> pa.Table:
    """As `labelled`, of a dataset that must have some, and no label that is not a class."""
    files = dataset_files(home, dataset, with_reviews)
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


def needs(home: Home, dataset: str, kind: str) -> list[Need]:
    """For each class that the dataset has labels of. Training takes two classes or more."""
    files = labelled(dataset_files(home, dataset), kind)
    if not len(files):
        return []
    rows = views.read_described(home, FEATURES[kind], files, FILE_KEY)
    examples = Counter(rows["label"].to_pylist())
    groups = Counter(keys.firsts(files, ["label", "group"])["label"].to_pylist())
    return [
        Need(
            label=label,
            examples=examples[label],
            groups=groups[label],
            more_examples=max(LEAST_EXAMPLES - examples[label], 0),
            more_groups=max(LEAST_GROUPS - groups[label], 0),
        )
        for label in labels.ordered({*groups})
    ]
