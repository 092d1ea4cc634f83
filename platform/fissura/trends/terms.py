"""What a crack's daily opening is made of: lasting terms, and reversible ones.

Each term is scaled to the size that it can be expected to have, so that every coefficient has a
standard normal prior. That is what lets a few days, or five readings, be fitted at all.
"""

import statistics
from typing import NamedTuple

import msgspec
import numpy as np

from fissura.trends.series import (
    DAY_S,
    TEMPERATURE,
    YEAR_S,
    Array,
    Flags,
    Series,
    column,
    length,
)

LAG_DAYS = (1, 3, 9, 27)
FREE = 300.0  # In mm or mm a year: so wide that the data alone decide.

SEASON_TERMS = 4

_SEASON_C = 10
_OUTAGE_S = 14 * DAY_S
_SHIFT_SHARE = 0.3


class Shape(NamedTuple):
    """The times at which the lasting movement steps, and those at which its rate changes."""

    steps_s: list[float]
    bends_s: list[float]


class Terms(msgspec.Struct, frozen=True):
    """`weather_mm` is the size of the reversible movement, and `season` the season's share of it.

    `centres` holds the mean and spread of each cause in use.
    """

    installed_s: float
    chosen_s: float
    weather_mm: float
    centres: dict[str, tuple[float, float]]
    season: float = 1

    def usable(self, days: Series) -> Flags:
        known = np.ones(length(days), bool)
        for name in self.centres:
            known &= np.isfinite(column(days, name))
        return known

    def reversible(self, days: Series) -> Array:
        """One row a term, the season's first."""
        angle = 2 * np.pi * days["time_s"] / YEAR_S
        terms = [np.sin(angle), np.cos(angle), np.sin(2 * angle) / 4, np.cos(2 * angle) / 4]
        terms = [self.season * term for term in terms]
        for name, (mean, spread) in self.centres.items():
            if name == TEMPERATURE:
                terms += self._thermal(days, mean)
            else:  # A crack that water pushes open stays shut below some level, which
                # changes with the season.
                scaled = (column(days, name) - mean) / spread
                terms += [scaled, scaled**2 / 2, scaled**3 / 4]
                terms += [scaled * wave / 2 for wave in (np.sin(angle), np.cos(angle))]
        return np.vstack([self.weather_mm * np.array(terms), FREE * days["misread"]])

    def shifts(self, days: Series, outages_s: Array) -> Array:
        """A logger that was out for weeks was often worked on, and may come back a little off."""
        return np.where(days["time_s"] < outages_s[:, None], _SHIFT_SHARE * self.weather_mm, 0.0)

    def _thermal(self, days: Series, mean: float) -> list[Array]:
        now = (days[TEMPERATURE] - mean) / _SEASON_C
        terms = [2 * now, now**2 / 8, days["warming_c"] / _SEASON_C / 2]
        age_days = (days["time_s"] - self.installed_s) / DAY_S
        for lag in LAG_DAYS:
            # The concrete also remembers the weather from before the first reading.
            terms += [(days[f"lag_{lag}"] - mean) / _SEASON_C, np.exp(-age_days / lag) / 4]
        return terms


def after_outages(time_s: Array) -> Flags:
    """The days that follow a gap which is long, and far longer than the five before it."""
    gaps_s = np.diff(time_s, prepend=time_s[0])
    found = np.zeros(len(time_s), bool)
    for row in np.flatnonzero(gaps_s[2:] > _OUTAGE_S) + 2:
        found[row] = gaps_s[row] > 4 * statistics.median(gaps_s[max(row - 5, 1) : row].tolist())
    return found


def lasting(time_s: Array, shape: Shape, now_s: float) -> Array:
    """One row a term: the present rate, the earlier rates' differences, the level, the steps."""
    rates = [time_s - now_s, *(np.minimum(time_s - s, 0) for s in shape.bends_s)]
    levels = [np.ones(len(time_s)), *(time_s < s for s in shape.steps_s)]
    return FREE * np.vstack([np.array(rates) / YEAR_S, levels])
