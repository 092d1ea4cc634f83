"""The network that a recipe names."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from torch import nn

from fissura_jobs.networks.dual_input import dual_input
from fissura_jobs.networks.dual_small import hairline_net, mobile_net
from fissura_jobs.networks.ensemble import Ensemble
from fissura_jobs.networks.mel_net import AlongTime, Dense
from fissura_jobs.networks.tscnn import TSCNN
from fissura_jobs.training.recipes import Recipe

# The members of an ensemble take these in turn.
_BODIES: dict[str, list[Callable[[Recipe, Any], nn.Module]]] = {
    "mel-net": [AlongTime, Dense],
    "tscnn": [TSCNN],
    "hairline-net": [hairline_net],
    "mobile-net": [mobile_net],
    "dual-input": [dual_input],
}


def build(recipe: Recipe, classes: int) -> Ensemble:
    bodies = islice(cycle(_BODIES[recipe.network]), recipe.members)
    return Ensemble([body(recipe, recipe.settings) for body in bodies], classes)
