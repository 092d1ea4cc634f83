"""Each network's way of training, and the options that change it. This needs no torch."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from fissura.errors import FissuraError
from fissura.media.extracting import Settings
from fissura.photos.features import PhotoSettings
from fissura.taps.features import TapSettings

AUGMENTATIONS = {
    "tap": ("shift", "volume", "stretch", "zoom", "detune", "noise"),
    "photo": (
        *("rotate", "mirror", "crop", "brightness", "contrast"),
        *("colour", "zoom", "cracks", "marks"),
    ),
}
_LEAST_STEPS = 280


@dataclass(frozen=True, kw_only=True)
class Recipe:
    network: str
    kind: str
    epochs: Annotated[int, Meta(ge=1, le=10_000)]
    learning_rate: Annotated[float, Meta(gt=0, le=1)]
    batch: Annotated[int, Meta(ge=2, le=4096)] = 32
    augment: tuple[str, ...] = ()
    members: Annotated[int, Meta(ge=1, le=20)] = 1
    split: Literal["groups", "random"] = "groups"
    transfer: bool = False
    frozen: Annotated[int, Meta(ge=0, le=2)] = 0
    squeeze: bool = False
    features: Literal["mfcc", "log-mel"] = "mfcc"
    frame: Annotated[int, Meta(ge=128, le=2048)] = TapSettings.frame
    branches: Literal["both", "image", "spectrum"] = "both"

    @property
    def settings(self) -> Settings:
        if self.kind == "tap":
            return TapSettings(frame=self.frame)
        return PhotoSettings(bins=127, pool=1) if self.network == "dual-input" else PhotoSettings()

    @property
    def options(self) -> dict[str, Any]:
        """The fields that its network uses."""
        return {name: getattr(self, name) for name in options_of(self.network)}

    @property
    def maps_cracks(self) -> bool:
        """Whether the network's first map is of where the cracks are."""
        return self.network in ("hairline-net", "mobile-net") and self.branches != "spectrum"

    @property
    def is_plain(self) -> bool:
        """Whether its work is in plain convolutions, which alone gain from fewer bits on a CPU."""
        return self.network == "hairline-net"

    @property
    def is_noisy(self) -> bool:
        return "noise" in "+".join(self.augment).split("+")


# The first of each kind is the default.
RECIPES = {
    recipe.network: recipe
    for recipe in (
        Recipe(
            network="mel-net",
            kind="tap",
            epochs=24,
            learning_rate=0.003,
            augment=("detune", "noise"),
            members=6,
            features="log-mel",
        ),
        Recipe(
            network="tscnn",
            kind="tap",
            epochs=30,
            learning_rate=0.006,
            augment=("shift+volume+stretch", "shift+volume+zoom"),
            transfer=True,
            frozen=1,
            squeeze=True,
            frame=1024,
        ),
        Recipe(
            network="hairline-net",
            kind="photo",
            epochs=30,
            learning_rate=0.004,
            augment=AUGMENTATIONS["photo"],
        ),
        Recipe(
            network="mobile-net",
            kind="photo",
            epochs=15,
            learning_rate=0.002,
            augment=AUGMENTATIONS["photo"],
            transfer=True,
        ),
        Recipe(
            network="dual-input",
            kind="photo",
            epochs=8,
            learning_rate=0.001,
            augment=AUGMENTATIONS["photo"][:5],
        ),
    )
}
_SHARED_OPTIONS = ("epochs", "learning_rate", "batch", "augment", "members", "split")
_OPTIONS = {
    "mel-net": ("features", "frame"),
    "tscnn": ("features", "frame", "transfer", "frozen", "squeeze"),
    "hairline-net": ("branches",),
    "mobile-net": ("branches", "transfer"),
    "dual-input": ("branches",),
}


def named(kind: str, network: str | None = None) -> Recipe:
    if kind not in AUGMENTATIONS:
        raise FissuraError(f"There are 'tap' and 'photo' models, but no {kind!r} ones.")
    names = [name for name, recipe in RECIPES.items() if recipe.kind == kind]
    if network is not None and network not in names:
        raise FissuraError(f"There is no {kind} network {network!r}. Use {' or '.join(names)}.")
    return RECIPES[network or names[0]]


def options_of(network: str) -> tuple[str, ...]:
    return ("network", *_SHARED_OPTIONS, *_OPTIONS[network])


def choose(kind: str, options: dict[str, Any], examples: int = 0, widths: bool = False) -> Recipe:
    """A network's recipe with `options` laid over it. An option of None is not given.

    The defaults depend on how many `examples` there are, and on whether their classes are `widths`.
    """
    given = {name: value for name, value in options.items() if value is not None}
    recipe = named(kind, given.get("network"))
    if strange := sorted(given.keys() - options_of(recipe.network)):
        raise FissuraError(
            f"{recipe.network} has no option {strange[0]!r}. "
            f"It has: {', '.join(options_of(recipe.network))}."
        )
    if isinstance(listed := given.get("augment"), str):
        given["augment"] = [name for name in listed.replace(",", " ").split() if name != "none"]
    if widths:  # A crack's width shows in the pitch.
        recipe = replace(recipe, augment=tuple(a for a in recipe.augment if a != "detune"))
    if given.get("transfer") is False:
        recipe = replace(recipe, frozen=0)
    try:
        recipe = msgspec.convert(msgspec.to_builtins(recipe) | given, Recipe)
    except msgspec.ValidationError as error:
        raise FissuraError(f"A training option is wrong: {error}.".replace("$.", "")) from error
    _check(recipe)
    if examples and "epochs" not in given:
        least = math.ceil(_LEAST_STEPS / math.ceil(examples / recipe.batch))
        recipe = replace(recipe, epochs=max(recipe.epochs, least))
    return recipe


def _check(recipe: Recipe) -> None:
    known = AUGMENTATIONS[recipe.kind]
    for name in (name for chain in recipe.augment for name in chain.split("+")):
        if name not in known:
            raise FissuraError(
                f"There is no {recipe.kind} augmentation {name!r}. There is: {', '.join(known)}."
            )
    if recipe.frozen and not recipe.transfer:
        raise FissuraError("Only layers with ImageNet weights can be frozen.")
