"""Whether a width counts as over a limit."""

import msgspec
import numpy as np

from fissura.trends.series import DAY_S, Array

HOLD_DAYS = 30


class Spell(msgspec.Struct, frozen=True):
    """`since_s` is when the present spell over `limit_mm` began, and `peak_mm` its highest.

    A spell ends only after `HOLD_DAYS` of readings under the limit, so a width that hovers there
    is one spell. A silence does not count towards those days.
    """

    limit_mm: float
    since_s: float | None = None
    peak_mm: float | None = None
    under_s: float = 0
    last_over_s: float | None = None  # The time of the last reading, if that was over.

    def after(self, time_s: Array, width_mm: Array, gaps_s: Array) -> "Spell":
        """`gaps_s` holds for each reading how far apart the readings then were."""
        if not len(time_s):
            return self
        over = np.round(width_mm, 9) > self.limit_mm
        previous_s = np.append(self.last_over_s or np.nan, np.where(over, time_s, np.nan)[:-1])
        # A logger's lone spike is not worth a crew, but an inspector's one reading is.
        places = np.flatnonzero(over & (np.isfinite(previous_s) | ~(gaps_s < 0.9 * DAY_S)))
        watched_s = np.cumsum(np.nan_to_num(gaps_s))
        starts_s = np.append(-self.under_s, watched_s[places])
        under_s = np.append(np.append(0, watched_s)[places], watched_s[-1]) - starts_s
        ended = np.flatnonzero(under_s >= HOLD_DAYS * DAY_S)
        since_s, peak_mm = (None, None) if len(ended) else (self.since_s, self.peak_mm)
        spell = places[ended[-1] :] if len(ended) else places
        if since_s is None and len(spell):
            since_s = float(np.fmin(previous_s, time_s)[spell[0]])
        if len(spell):
            peak_mm = max(round(float(width_mm[spell].max()), 9), peak_mm or self.limit_mm)
        last_over_s = float(time_s[-1]) if over[-1] else None
        return Spell(self.limit_mm, since_s, peak_mm, float(under_s[-1]), last_over_s)
