"""A ratio counts only if both sides gave the same answer."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from fissura.media.datasets import dataset_files
from fissura.models import registry
from fissura.store import keys, views
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import FILE_KEY, FINDINGS, PHOTOS, TAPS, Row, Table

_COMPARED_FILES = 2000


def _pairs(home: Path, table: Table, dataset: str, baseline: Path) -> list[tuple[Row, Row]]:
    """All rows are counted, and those of some files, chosen by their hash, are compared."""
    files, theirs = dataset_files(Home(home), dataset), ds.dataset(baseline)
    count = len(Snapshot(Home(home), table).read(FILE_KEY, keys.near(files, FILE_KEY)))
    assert count == theirs.count_rows(), "the two sides made different numbers of rows"
    ours = views.read_described(Home(home), table, files[:_COMPARED_FILES]).to_pylist()
    names = pa.array({Path(row["path"]).name for row in ours})
    chosen = pc.replace_substring_regex(pc.field("path"), ".*/", "").isin(names)
    found = {
        (Path(row["path"]).name, row.get("tap", 0)): row
        for row in theirs.to_table(filter=chosen).to_pylist()
    }
    return [(row, found[Path(row["path"]).name, row.get("tap", 0)]) for row in ours]


def features(kind: str, home: Path, dataset: str, baseline: Path) -> None:
    pairs = _pairs(home, TAPS if kind == "taps" else PHOTOS, dataset, baseline)
    ours = np.concatenate(
        [row["mfcc"] if kind == "taps" else list(row["spectra"]) for row, _ in pairs]
    )
    theirs = np.concatenate(
        [r["values"] if kind == "taps" else list(r["values"]) for _, r in pairs]
    )
    # Two resamplers differ near the top of the band, so the features agree closely, not exactly.
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    assert error < 0.1, f"the features differ by {error:.0%}"


def findings(home: Path, dataset: str, baseline: Path) -> None:
    pairs = _pairs(home, FINDINGS, dataset, baseline)
    classes = registry.load(Home(home), pairs[0][0]["model"]).card.classes
    # The photo graph is in 8 bits, so a tile on the edge can fall the other way.
    same = np.mean([ours["label"] == classes[theirs["class"]] for ours, theirs in pairs])
    assert same > 0.99, "labels differ"
