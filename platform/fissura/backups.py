"""Copying a home while it is in use: to keep, to restore, or to move it into or out of S3."""

import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

from fissura.errors import FissuraError
from fissura.store import places
from fissura.store.buckets import is_outage
from fissura.store.home import UNFINISHED, Home, HomeLike
from fissura.store.logs import Log
from fissura.store.places import Place

# A table comes before those that are written ahead of it. So the copy is a state in which a writer
# could have stopped, and the next writer catches up from there.
_FIRST = (
    *("alerts", "assessments", "checkpoints", "widths", "findings", "surveys", "reviews"),
    *("promotions", "withdrawals", "stamps", "files", "readings"),
)
_LEFT_OUT = ("consumers",)  # Signs of life, which would page from the copy.
_RECEIVERS = "prometheus/alertmanager.yml"
_LOG = "_delta_log"
_ATTEMPTS, _COPIES_AT_ONCE = 20, 8


class Copied(TypedDict):
    home: str
    files: int
    bytes: int


def backup(target: str | os.PathLike[str], *, home: HomeLike = None) -> Copied:
    """Copy the home to a new folder or s3:// address. The copy is a home too."""
    home, copy = Home.at(home), Home(Home.place(target))
    if not home.exists():
        raise FissuraError(f"{home.path} is not a home: there is nothing to copy.")
    unfinished = copy.tables / UNFINISHED
    if places.names(copy.path) and not unfinished.exists():
        raise FissuraError(f"{copy.path} is not empty. Copy to a new folder.")
    places.make_folder(copy.tables)
    places.put(unfinished, b"")
    names = [name for name in places.names(home.tables) if (home.tables / name / _LOG).exists()]
    names.sort(key=lambda name: [*_FIRST, name].index(name))
    files: list[tuple[Place, str]] = []
    with tempfile.TemporaryDirectory() as scratch:
        # Logs change by the second, so they come first. The files that they name last for hours.
        for name in (name for name in names if name not in _LEFT_OUT):
            table, log = (
                f"tables/{name}",
                _take_log(home.tables / name, Path(scratch, "tables", name)),
            )
            places.remove_folder(copy.path / table / _LOG)
            files += [(home.path, f"{table}/{part.name}") for part in log.parts] if log else []
        files += [(Path(scratch), name) for name in places.files_below(Path(scratch))]
        for folder in (home.models, home.reports):
            files += [(home.path, f"{folder.name}/{name}") for name in places.files_below(folder)]
        if (home.path / _RECEIVERS).exists():
            files.append((home.path, _RECEIVERS))
        with ThreadPoolExecutor(_COPIES_AT_ONCE) as pool:
            sizes = list(pool.map(lambda f: places.copy(f[0] / f[1], copy.path / f[1]), files))
    copy.create()
    unfinished.unlink()
    return {"home": str(copy.path), "files": len(sizes), "bytes": sum(sizes)}


def restore(source: str | os.PathLike[str], *, home: HomeLike = None) -> Copied:
    """Copy a backup to the home, which must be new."""
    return backup(str(Home.place(home)), home=source)


def _take_log(table: Place, taken: Path) -> Log | None:
    """A writer may clean old entries away meanwhile. Then it is taken again."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        places.remove_folder(taken)
        try:
            for name in sorted(places.names(table / _LOG)):
                if re.fullmatch(r"\d{20}\.[\w.]+", name):
                    places.copy(table / _LOG / name, taken / _LOG / name)
            return Log.latest(taken)
        except (OSError, FissuraError) as error:
            if is_outage(error) or not attempts_left:
                raise
    return None
