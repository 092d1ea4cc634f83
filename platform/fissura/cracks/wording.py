"""The phrases that the reasons of gauges and of photos share."""

import math

from fissura.cracks.limits import Limit
from fissura.lengths import MM

TOO_EARLY = "too early to tell growth from the seasons"

_STATES = {"growing": "growing", "closing": "closing,", "stable": "stable,"}


def rate(state: str, mm_per_year: float, low: float, high: float) -> str:
    # Rounded outwards, so that the interval never looks narrower than it is.
    interval = f"{math.floor(low * 100) / 100:z.2f} to {math.ceil(high * 100) / 100:z.2f}"
    return f"{_STATES.get(state, 'too early to tell,')} {mm_per_year:z.2f} mm a year ({interval})"


def digits(width_mm: float, threshold_mm: float) -> int:
    """Enough that a width does not look equal to a threshold that it is over or under."""
    return 2 if abs(width_mm - threshold_mm) >= 0.01 else 3


def threshold(limit: Limit, threshold_mm: float, digits: int = 2) -> str:
    critical = threshold_mm == limit.critical_mm
    # AASHTO's 0.305 mm is 0.012 inch, which 0.30 mm is not.
    stated = MM.length(threshold_mm) if digits == 2 else f"{threshold_mm:.{digits}f} mm"
    name = f"the {stated} {'limit' if critical else 'warning width'}"
    if limit.source is None:
        return name
    return f"{name} ({limit.source}{', assumed' * limit.assumed})"
