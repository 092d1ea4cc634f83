"""A sweep: which options stay fixed, which are searched, and how many trials there are."""

import itertools
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from fissura.errors import FissuraError
from fissura.sheets.text import as_text
from fissura_jobs.training import recipes

# These decide which files validate, and trials can be compared only on the same ones.
_NOT_SEARCHED = ("members", "split")


class Range(msgspec.Struct, forbid_unknown_fields=True):
    """Searched on a logarithmic scale."""

    low: Annotated[float, Meta(gt=0)]
    high: float


class Sweep(msgspec.Struct, forbid_unknown_fields=True):
    search: Annotated[dict[str, list[Any] | Range], Meta(min_length=1)]
    fixed: dict[str, Any] = {}
    trials: Annotated[int, Meta(ge=1, le=10_000)] = 12

    def options(self, kind: str, point: dict[str, Any]) -> dict[str, Any]:
        """A trial's options, less those that only the sweep's other networks have."""
        chosen: dict[str, Any] = {"members": recipes.named(kind).members, **self.fixed, **point}
        own = recipes.options_of(recipes.named(kind, chosen.get("network")).network)
        return {name: value for name, value in chosen.items() if name in own}

    def first_point(self, kind: str) -> dict[str, Any]:
        """The defaults where the search allows them, so that tuning can only gain on them."""
        default = recipes.named(kind, self.fixed.get("network")).options
        default["augment"] = ",".join(default["augment"])
        point = {}
        for name, values in self.search.items():
            if isinstance(values, Range):
                point[name] = min(max(default[name], values.low), values.high)
            else:
                point[name] = default[name] if default.get(name) in values else values[0]
        return point


def read(kind: str, file: str | os.PathLike[str] | None) -> Sweep:
    """The sweep in a TOML file, or the default one of this kind."""
    recipes.named(kind)
    path = Path(file) if file else Path(__file__).with_name(f"{kind}.toml")
    text = as_text(path.read_bytes(), path)
    try:
        sweep = msgspec.convert(tomllib.loads(text), Sweep)
        if isinstance(choices := sweep.search.get("augment"), list):
            lists = (c if isinstance(c, list) else [c] for c in choices)
            sweep.search["augment"] = [",".join(map(str, names)) for names in lists]
        _check(kind, sweep)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, FissuraError) as error:
        raise FissuraError(f"{path}: {error}".replace("$.", "")) from error
    return sweep


def _check(kind: str, sweep: Sweep) -> None:
    """Try every value with every network now, and not an hour into the sweep."""
    values = {}
    for name, stated in sweep.search.items():
        if name in _NOT_SEARCHED or name in sweep.fixed:
            raise FissuraError(f"{name} belongs under [fixed] alone.")
        if isinstance(stated, Range) and (name != "learning_rate" or stated.low >= stated.high):
            raise FissuraError("only learning_rate takes a range, with low under high.")
        values[name] = [stated.low, stated.high] if isinstance(stated, Range) else stated
        if not values[name]:
            raise FissuraError(f"{name} has no values to try.")
    networks = values.pop("network", [sweep.fixed.get("network")])
    known = {o for n in networks for o in recipes.options_of(recipes.named(kind, n).network)}
    if strange := sorted({*values, *sweep.fixed} - known):
        raise FissuraError(
            f"there is no option {strange[0]!r}. There is: {', '.join(sorted(known))}."
        )
    points = [{}, *({name: value} for name in values for value in values[name])]
    for network, point in itertools.product(networks, points):
        recipes.choose(kind, sweep.options(kind, point | {"network": network}))
