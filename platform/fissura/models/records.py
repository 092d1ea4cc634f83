"""The evaluations and sweeps that the jobs left in a home's reports."""

import json
from pathlib import Path

from fissura.store.home import Home
from fissura.store.tables import Row


def evaluations(home: Home) -> list[Row]:
    """The results of `evaluate`, newest first, each with its `page`."""
    return [
        json.loads(path.read_bytes()) | {"page": page}
        for path in _newest(home, "*-on-*.json")
        if (page := path.with_suffix(".html")).exists()
    ]


def sweeps(home: Home) -> list[Row]:
    """The results of `tune`, newest first."""
    found = (path for path in _newest(home, "*-sweep.json") if "-on-" not in path.name)
    return [json.loads(path.read_bytes()) for path in found]


def _newest(home: Home, pattern: str) -> list[Path]:
    return sorted(home.reports.glob(pattern), key=lambda path: -path.stat().st_mtime)
