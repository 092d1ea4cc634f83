"""The public data, and training on it."""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

import fissura_jobs
from fissura.models.bundle import Bundle
from fissura.store.home import Home
from fissura_jobs.training.finishing import finish
from fissura_jobs.training.learning import learn
from fissura_jobs.training.plan import Plan


def folder(name: str) -> Path:
    found = Path(os.environ.get("FISSURA_EVAL_DATA", "../shared/data"), name).resolve()
    if not found.is_dir():
        sys.exit(f"There is no {found}. Set FISSURA_EVAL_DATA, as docs/figures.md describes.")
    return found


def manifest(name: str) -> pd.DataFrame:
    return pd.read_csv(folder(name) / "manifest.csv").sort_values("path", ignore_index=True)


def ingest(home: Home, name: str, dataset: str, part: slice = slice(None)) -> None:
    """A set's files, or those that `part` takes from them in the order of their names."""
    files = manifest(name)[part]
    with tempfile.TemporaryDirectory() as scratch:
        for path in files["path"]:
            Path(scratch, path).parent.mkdir(exist_ok=True)
            Path(scratch, path).write_bytes((folder(name) / path).read_bytes())
        files.to_csv(Path(scratch, "manifest.csv"), index=False)
        assert not fissura_jobs.ingest(scratch, dataset=dataset, home=home)["rejected"]


def trained(plan: Plan, scratch: Path) -> Bundle:
    """As `fissura train --no-ray` makes it, but not published."""
    run = Path(tempfile.mkdtemp(dir=scratch))
    for _ in learn(plan, run, gpu=False):
        pass
    return finish(plan, run, run / "bundle")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
