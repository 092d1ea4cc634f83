"""A ratio counts only if both sides gave the same answer."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from fissura.media.datasets import dataset_files
from fissura.models import registry
from fissura.store import views
from fissura.store.home import Home
from fissura.store.tables import FINDINGS, PHOTOS, TAPS, Row, Table


def _pairs(home: Path, table: Table, dataset: str, baseline: Path) -> list[tuple[Row, Row]]:
    ours = views.read_described(Home(home), table, dataset_files(Home(home), dataset)).to_pylist()
    theirs = {Path(row["path"]).name: row for row in pq.read_table(baseline).to_pylist()}
    assert len(ours) == len(theirs), "the two sides made different numbers of rows"
    return [(row, theirs[row["path"]]) for row in ours]


def features(what: str, home: Path, dataset: str, baseline: Path) -> None:
    pairs = _pairs(home, TAPS if what == "taps" else PHOTOS, dataset, baseline)
    ours = [row["mfcc"] if what == "taps" else list(row["spectra"]) for row, _ in pairs]
    theirs = [row["values"] for _, row in pairs]
    # Two resamplers differ near the top of the band, so the features agree closely, not exactly.
    error = np.linalg.norm(np.subtract(ours, theirs)) / np.linalg.norm(theirs)
    assert error < 0.1, f"the features differ by {error:.0%}"


def findings(home: Path, dataset: str, baseline: Path) -> None:
    pairs = _pairs(home, FINDINGS, dataset, baseline)
    classes = registry.load(Home(home), pairs[0][0]["model"]).card.classes
    # The photo graph is in 8 bits, so a tile on the edge can fall the other way.
    same = np.mean([ours["label"] == classes[theirs["class"]] for ours, theirs in pairs])
    assert same > 0.99, "labels differ"
