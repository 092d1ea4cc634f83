"""`export` beside reading the same Delta table into pandas and saving that."""

import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from benchmarks.breadth.workloads import HOME, working_on
from benchmarks.speed.sides import compare, heading
from benchmarks.timing import FISSURA
from fissura.store.tables import READINGS

_IN_PANDAS = f"""from deltalake import DeltaTable
DeltaTable("{HOME}/tables/readings").to_pandas().to_{{0}}("theirs.{{0}}", index=False)"""


def compare_with_pandas(workloads: Iterable[Path]) -> None:
    heading("export readings", "Fissura", "deltalake and pandas", "ratio")
    for size, workload in zip(("small", "large"), workloads, strict=True):
        with working_on(workload):
            for form in ("csv", "parquet"):
                ours = [FISSURA, "export", "readings", f"ours.{form}"]
                compare(f"{size}, {form}", ours, [sys.executable, "-c", _IN_PANDAS.format(form)])
                pd.testing.assert_frame_equal(_read(f"ours.{form}"), _read(f"theirs.{form}"))


def _read(name: str) -> pd.DataFrame:
    key, columns = list(READINGS.key), [*READINGS.key, "opening_mm", "temperature_c"]
    if name.endswith(".csv"):
        frame = pd.read_csv(name, usecols=columns, engine="pyarrow")
    else:
        frame = pd.read_parquet(name, columns=columns)
    return frame.astype({"time": "datetime64[us, UTC]"}).sort_values(key, ignore_index=True)
