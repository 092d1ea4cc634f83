"""A home's models, and which of them serve."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, TypedDict

from fissura.errors import FissuraError
from fissura.models import shipped
from fissura.models.bundle import Bundle
from fissura.models.shipped.checked import Checked
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FEATURES, PROMOTIONS
from fissura.store.writes import correct


class Listed(TypedDict):
    model: str
    serving: bool
    network: str
    dataset: str
    simulated: bool
    created: str
    classes: list[str]
    metrics: dict[str, Any]


def load(home: Home, name: str, threads: int = 0) -> Bundle:
    if name.startswith(shipped.PREFIX):
        return shipped_photo(threads)
    folder = home.models / name
    if not re.fullmatch(r"(tap|photo)/\d+", name) or not folder.is_dir():
        raise FissuraError(
            f"There is no model {name!r}. `fissura models list` shows those there are."
        )
    return _open(name, folder, folder.stat().st_mtime_ns, threads)


@lru_cache(maxsize=2)
def shipped_photo(threads: int) -> Bundle:
    return Checked(shipped.PHOTO, shipped.FOLDER, threads)


@lru_cache(maxsize=4)
def _open(name: str, folder: Path, _changed_ns: int, threads: int) -> Bundle:
    return Bundle(name, folder, threads)


def serving(home: Home) -> dict[str, str]:
    """The name of the serving model of each kind that has one."""
    return shipped.or_promoted(Snapshot(home, PROMOTIONS))


def publish(home: Home, kind: str, folder: Path) -> str:
    """Give a finished bundle the next version. It is promoted if no model of its kind serves."""
    (home.models / kind).mkdir(parents=True, exist_ok=True)
    while True:
        name = f"{kind}/{max(_versions(home, kind), default=0) + 1}"
        try:
            folder.rename(home.models / name)
            break
        except OSError:
            if not (home.models / name).exists():
                raise
    if kind not in serving(home):
        serve(home, load(home, name))
    return name


def serve(home: Home, bundle: Bundle) -> None:
    from fissura.cracks.refreshing import refresh  # It is slow to load, and `inspect` needs none.

    correct(home, PROMOTIONS, [{"kind": bundle.card.kind, "model": bundle.name}])
    refresh(home)


def list_models(*, home: HomeLike = None) -> list[Listed]:
    home = Home.at(home)
    names = [f"{kind}/{version}" for kind in FEATURES for version in _versions(home, kind)]
    names.append(shipped.PHOTO)
    serving_now = serving(home).values()
    return [
        Listed(
            model=name,
            serving=name in serving_now,
            network=card.network,
            dataset=card.dataset,
            simulated=card.simulated,
            created=card.created.isoformat(),
            classes=card.classes,
            metrics=card.metrics,
        )
        for name in names
        for card in [load(home, name).card]
    ]


def _versions(home: Home, kind: str) -> list[int]:
    return sorted(int(p.name) for p in (home.models / kind).glob("*") if p.name.isdecimal())
