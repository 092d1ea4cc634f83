"""The evaluations and sweeps that the jobs left in a home's reports."""

import json
from fnmatch import fnmatch

from fissura.store import places
from fissura.store.home import Home
from fissura.store.tables import Row


def evaluations(home: Home) -> list[Row]:
    """The results of `evaluate`, newest first, each with its `page`."""
    return [
        json.loads((home.reports / name).read_bytes()) | {"page": page}
        for name in _newest(home, "*-on-*.json")
        if (page := home.reports / f"{name.removesuffix('.json')}.html").exists()
    ]


def sweeps(home: Home) -> list[Row]:
    """The results of `tune`, newest first."""
    found = (name for name in _newest(home, "*-sweep.json") if "-on-" not in name)
    return [json.loads((home.reports / name).read_bytes()) for name in found]


def _newest(home: Home, pattern: str) -> list[str]:
    found = (name for name in places.names(home.reports) if fnmatch(name, pattern))
    return sorted(found, key=lambda name: -(places.changed_ns(home.reports / name) or 0))
