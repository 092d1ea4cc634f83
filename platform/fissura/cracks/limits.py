"""Whether a crack counts as over its limit."""

import numpy as np

from fissura.cracks.evidence import DAY_S, Gauge

HOLD_DAYS = 30


def over_limit_since_s(gauge: Gauge, limit_mm: float | None) -> float | None:
    """When the present spell over the limit began, if there is one.

    A spell ends only after `HOLD_DAYS` of readings under the limit, so a width that hovers there
    is one spell. Time without readings does not count towards those days.
    """
    if limit_mm is None or gauge.width_mm is None or not len(gauge.time_s):
        return None
    over = gauge.width_mm > limit_mm
    if gauge.usual_interval_s < DAY_S:  # A logger's lone spike is not worth a crew.
        padded = np.pad(over, 1)
        over &= padded[:-2] | padded[2:]
    places = np.flatnonzero(over)
    intervals_s = np.minimum(np.diff(gauge.time_s, prepend=gauge.time_s[0]), gauge.patience_s)
    watched_s = np.cumsum(intervals_s)
    # From each reading over the limit to the last one under it that follows.
    under_s = watched_s[np.append(places[1:], len(over))[: len(places)] - 1] - watched_s[places]
    ended = np.flatnonzero(under_s >= HOLD_DAYS * DAY_S)
    spell = places[ended[-1] + 1 :] if len(ended) else places
    return float(gauge.time_s[spell[0]]) if len(spell) else None
