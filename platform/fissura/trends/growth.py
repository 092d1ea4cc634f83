"""A crack's present rate, its series without the reversible movement, and its forecast."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from fissura.trends.modelling import LEAST_DAYS, choose_model
from fissura.trends.series import DAY_S, YEAR_S, Array, Series, causes, length, take
from fissura.trends.watching import NEGLIGIBLE_MM_PER_YEAR, Watch

FORECAST_YEARS = 50
STABLE_WITHIN_MM_PER_YEAR = 0.1

_FEWEST_READINGS = 5
_BRIDGED_S = 120 * DAY_S

State = Literal["stable", "growing", "closing", "too_early"]


class Rate(NamedTuple):
    """In mm a year, with its 95% interval."""

    mm_per_year: float
    low: float
    high: float


class Forecast(NamedTuple):
    """When a width is reached: at the rate, and at its high and low ends. None if not foreseen."""

    expected_s: float | None
    earliest_s: float | None
    latest_s: float | None


class Growth(msgspec.Struct, frozen=True):
    """`peaks_mm` is the lasting movement at `time_s` plus what a usual, a hard and a mild year's
    weather add to it.

    `season_mm` holds the sine and cosine of the yearly wave that comes on top of that.
    """

    state: State = "too_early"
    rate: Rate | None = None
    time_s: float = 0
    peaks_mm: tuple[float, ...] = (0, 0, 0)
    season_mm: tuple[float, float] = (0, 0)

    def reaches(self, mm: float) -> Forecast:
        if self.state != "growing" or self.rate is None:
            return Forecast(None, None, None)
        ahead_s = np.append(np.arange(730.0), np.arange(730, FORECAST_YEARS * 365, 7)) * DAY_S
        short_mm = mm - self.season_mm @ _waves(self.time_s + ahead_s)
        rates = (self.rate.mm_per_year, self.rate.high, self.rate.low)
        reached = (
            ahead_s[peak_mm + rate * ahead_s / YEAR_S >= short_mm]
            for rate, peak_mm in zip(rates, self.peaks_mm, strict=True)
        )
        return Forecast(*(self.time_s + float(s[0]) if len(s) else None for s in reached))


def estimate_growth(watch: Watch, breaks_s: Sequence[float]) -> Growth:
    if length(watch.days) < LEAST_DAYS:
        return Growth()
    model = choose_model(_best_measured(watch), watch.shape(breaks_s), watch.installed_s)
    terms, days = model.terms, model.days
    time_s = days["time_s"]
    rate = Rate(*model.rate_fit().rate_quantiles([0.5, 0.025, 0.975]))
    years = (time_s[-1] - time_s[0]) / YEAR_S
    state: State = "too_early"
    if watch.moving:
        state = "growing" if watch.moving.kind == "growing" else "closing"
    elif years >= 1 and len(time_s) >= _FEWEST_READINGS:
        slow = max(-rate.low, rate.high) < STABLE_WITHIN_MM_PER_YEAR
        # Where the weather moves a crack by millimetres, no number of years gives that interval.
        level = rate.low < NEGLIGIBLE_MM_PER_YEAR and rate.high > -NEGLIGIBLE_MM_PER_YEAR
        lost = years >= 1.9 and level and rate.high - rate.low < terms.weather_mm
        state = "stable" if (slow and rate.low < NEGLIGIBLE_MM_PER_YEAR) or lost else state

    reversible = model.usual.reversible @ terms.reversible(days)
    latest = time_s >= time_s[-1] - 7 * DAY_S
    now_mm = (days["mm"] - reversible + rate.mm_per_year * (time_s[-1] - time_s) / YEAR_S)[latest]
    waves = _waves(time_s) * (years >= 1)
    season = np.linalg.lstsq(waves.T, reversible - reversible.mean(), rcond=0.3)[0]
    weather_mm = np.quantile(reversible - season @ waves + days["swing_mm"] / 2, [0.99, 1, 0.9])
    weather_mm += np.array([0, 2, -2]) * model.usual.noise.sd_mm
    peaks_mm = tuple((np.median(now_mm) + weather_mm).tolist())
    return Growth(state, rate, float(time_s[-1]), peaks_mm, (float(season[0]), float(season[1])))


def corrected_mm(watch: Watch, days: Series, breaks_s: Sequence[float]) -> Array:
    """The days' movement in average weather. A day that lacks a cause is corrected without it."""
    corrected = np.full(length(days), np.nan)
    if length(watch.days) < LEAST_DAYS:
        return corrected
    bare = {name: values for name, values in watch.days.items() if name not in causes(watch.days)}
    for known in (_best_measured(watch), bare):
        if (open_days := np.isnan(corrected)).any():
            model = choose_model(known, watch.shape(breaks_s), watch.installed_s)
            reversible = model.usual.reversible @ model.terms.reversible(days)
            corrected[open_days] = (days["mm"] - reversible + np.nanmean(reversible))[open_days]
    return corrected


def _best_measured(watch: Watch) -> Series:
    """The days, less the last ones if a cause has lately gone missing and the rate has not changed.

    A year with temperatures says more of the rate than a year and a month without.
    """
    time_s = watch.days["time_s"]
    since_s = max([time_s[-1] - _BRIDGED_S, *(bend_s + _BRIDGED_S / 3 for bend_s in watch.bends_s)])
    end = len(time_s)
    for name in causes(watch.days):
        measured = np.flatnonzero(np.isfinite(watch.days[name]))
        if 2 * len(measured) > len(time_s) and time_s[measured[-1]] > since_s:
            end = min(end, measured[-1] + 1)
    return take(watch.days, slice(max(end, LEAST_DAYS)))


def _waves(time_s: Array) -> Array:
    return np.array([wave(2 * np.pi * time_s / YEAR_S) for wave in (np.sin, np.cos)])
