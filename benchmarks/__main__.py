"""Runs the parts that are named, or all that measure something."""

import importlib
import sys
import tempfile
from pathlib import Path

for part in sys.argv[1:] or (
    "interfaces",
    "ingest",
    "score",
    "on_ray",
    "bucket",
    "readings",
    "taps",
    "photos",
    "widths",
    "papers",
    "trends",
    "trends_peer",
    "trends_speed",
    "stream",
    "chaos",
    "pages",
    "sizing",
):
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{part}").main(Path(scratch))
