"""A home's models, and which of them serve."""

import re
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, TypedDict

from fissura.errors import FissuraError
from fissura.models import shipped
from fissura.models.bundle import CARD, GRAPH, SEEN, WEIGHTS, Bundle
from fissura.models.shipped.checked import Checked
from fissura.store import places
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.places import Place
from fissura.store.tables import FEATURES, MODEL_NAMES, PROMOTIONS
from fissura.store.writes import add_new, correct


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
    is_name = re.fullmatch(r"(tap|photo)/\d+", name)
    if not is_name or (changed_ns := places.changed_ns(home.models / name / CARD)) is None:
        raise FissuraError(
            f"There is no model {name!r}. `fissura models list` shows those there are."
        )
    return _open(name, home.models / name, changed_ns, threads)


@lru_cache(maxsize=2)
def shipped_photo(threads: int) -> Bundle:
    return Checked(shipped.PHOTO, shipped.FOLDER, threads)


@lru_cache(maxsize=4)
def _open(name: str, folder: Place, _changed_ns: int, threads: int) -> Bundle:
    return Bundle(name, folder, threads)


def serving(home: Home) -> dict[str, str]:
    """The name of the serving model of each kind that has one."""
    return shipped.or_promoted(Snapshot(home, PROMOTIONS))


def publish(home: Home, kind: str, folder: Path) -> str:
    """Give a finished bundle the next version. It is promoted if no model of its kind serves."""
    for version in count(max(_versions(home, kind), default=0) + 1):
        name = f"{kind}/{version}"
        if add_new(home, MODEL_NAMES, MODEL_NAMES.rows([{"model": name}])):
            break
    places.make_folder(home.models / name)
    for file in (GRAPH, WEIGHTS, SEEN, CARD):  # It is a model once it has its card.
        places.put(home.models / name / file, (folder / file).read_bytes())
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
    folder = home.models / kind
    return sorted(
        int(name)
        for name in places.names(folder)
        if name.isdecimal() and (folder / name / CARD).exists()
    )
