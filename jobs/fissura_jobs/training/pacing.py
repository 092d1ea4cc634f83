"""How the learning rate changes over a run."""

import math

_WARM_UP = 0.15


def pace(step: int, steps: int) -> float:
    """The share of the peak learning rate: a short climb, then half a cosine down."""
    done = (step + 0.5) / steps
    return min(done / _WARM_UP, (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2)
