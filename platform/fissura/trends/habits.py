"""What a crack usually does, against which a change stands out."""

from typing import NamedTuple

import numpy as np

from fissura.trends.noise import Noise, whiten
from fissura.trends.series import DAY_S, YEAR_S, Array, Series
from fissura.trends.terms import Terms

MONTH_S = 30 * DAY_S

_RUN_DAYS = 15


class Usual(NamedTuple):
    """What the crack is expected to do, and how far it has strayed from that.

    `reversible` holds the coefficients of the terms, and `level_mm` is for the time at which those
    were chosen. `jump_mm` and `drift_mm` are its largest unexplained moves in a day and a month.
    `persistence` is how much further its surprises add up over weeks than independent ones would.
    """

    reversible: list[float]
    level_mm: float
    mm_per_year: float
    noise: Noise
    spread_mm: float = 0
    jump_mm: float = 0
    drift_mm: float = 0
    persistence: float = 1

    def departure_mm(self, days: Series, terms: Terms) -> Array:
        lasting_mm = self.level_mm + self.mm_per_year * (days["time_s"] - terms.chosen_s) / YEAR_S
        return np.asarray(days["mm"] - lasting_mm - self.reversible @ terms.reversible(days))

    def having_strayed(self, time_s: Array, left: Array, noise: Noise) -> "Usual":
        """With the figures of `left`, which is what the model leaves unexplained."""
        moves = np.diff(left), (left - np.interp(time_s - MONTH_S, time_s, left))[1:]
        jump_mm, drift_mm = np.quantile(np.abs(moves), 0.98, axis=1).tolist()
        kind = np.array([noise.memory_days]), np.array([noise.scatter])
        surprises = whiten(time_s, left[None], *kind)[0][0, 0]
        sums = np.convolve(surprises, np.ones(_RUN_DAYS), "valid")
        # The median size of a normal variable is 0.6745 of its standard deviation.
        expected = 0.6745 * np.sqrt(_RUN_DAYS * np.mean(surprises**2)) + 1e-12
        return self._replace(
            noise=noise,
            spread_mm=float(left.std()),
            jump_mm=jump_mm,
            drift_mm=drift_mm,
            persistence=float(max(np.median(np.abs(sums)) / expected, 1)),
        )
