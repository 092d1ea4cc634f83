"""Choosing the model of a crack's days: which causes, how much season, and which bends."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from fissura.trends.fitting import Fit, Problem, averaged
from fissura.trends.habits import MONTH_S, Usual
from fissura.trends.series import (
    DAY_S,
    TEMPERATURE,
    YEAR_S,
    Array,
    Rows,
    Series,
    causes,
    length,
    take,
)
from fissura.trends.terms import FREE, SEASON_TERMS, Shape, Terms, after_outages, lasting

LEAST_DAYS = 3

_CAUSE_ABSENT_S = 3 * DAY_S
_ENOUGH_DAYS = 40
# Until a year has shown how far the seasons move a crack, they may move it by this much.
UNSEEN_WEATHER_MM = 0.3
_LEAST_WEATHER_MM = 0.02
# A season that is learnt from one odd year is foreseen, wrongly, in the next. So beside a
# measured temperature it is kept small unless that fits clearly worse.
_SMALL_SEASON = 0.06
# What each must add to the log of the likelihood.
_SEASON_COST, _BEND_COST = 3, 3.5
_DRIFT_WAVES = 8
_DRIFTS = {0: 0.94, 0.7: 0.035, 2: 0.025}  # Each size, and its prior chance.
_RESTLESS_BENDS = 3  # So many are not news, but the way in which this crack moves.


class Model(NamedTuple):
    """`fit` is of `design` to `days`, which are those that have the causes in use."""

    terms: Terms
    shape: Shape
    usual: Usual
    days: Series
    design: Array
    fit: Fit

    def rate_fit(self) -> Fit:
        """Allowing for a drift over years beneath the noise, which would pass for a rate."""
        time_s = self.days["time_s"]
        span_s = time_s[-1] - time_s[0]
        # The slowest waves of a random walk that moves by the noise's size in a year.
        halves = np.arange(_DRIFT_WAVES)[:, None] + 0.5
        walk = np.sin(np.pi * halves * (time_s[-1] - time_s) / span_s) / (np.pi * halves)
        walk *= np.sqrt(2 * span_s / YEAR_S) * (self.usual.spread_mm or self.usual.noise.sd_mm)
        problem, ones = (
            Problem(self.days, np.vstack([self.design, walk])),
            np.ones(len(self.design)),
        )
        fits = [problem.fit(np.append(ones, np.full(len(walk), size))) for size in _DRIFTS]
        return averaged(fits, list(_DRIFTS.values()))


def present_causes(days: Series, rows: slice) -> list[list[str]]:
    """For each of these rows, the causes that were measured then or shortly before."""
    time_s, fresh = days["time_s"], {}
    for name in causes(days):
        seen_s = np.maximum.accumulate(np.where(np.isfinite(days[name]), time_s, -np.inf))
        fresh[name] = (time_s - seen_s <= _CAUSE_ABSENT_S)[rows].tolist()
    return [[name for name in fresh if fresh[name][row]] for row in range(len(time_s[rows]))]


def choose_model(days: Series, shape: Shape, installed_s: float) -> Model:
    """The model's shape keeps those of the bends that the days still call for."""
    days, names = _with_causes(days)
    time_s = days["time_s"]
    own = lasting(time_s, shape, time_s[-1])
    terms = _terms(days, names, own, installed_s)
    reversible = terms.reversible(days)
    # The last weeks may hold the start of a change that is not yet found, which is no noise.
    old = time_s < time_s[-1] - MONTH_S
    spans_s = np.array([2 / 3, 4 / 3] if old.sum() >= _ENOUGH_DAYS else []) * MONTH_S
    lately = FREE * np.maximum(time_s - time_s[-1] + spans_s[:, None], 0) / YEAR_S
    shifts = terms.shifts(days, time_s[after_outages(time_s)])
    design = np.vstack([own, reversible, shifts, lately])
    problem = Problem(days, design)
    scales = np.append(np.ones(len(design) - len(lately)), np.zeros(len(lately)))
    fit = problem.fit(scales)

    if time_s[-1] - time_s[0] >= YEAR_S and TEMPERATURE in names:
        small = scales.copy()
        small[len(own) : len(own) + SEASON_TERMS] = _SMALL_SEASON
        if (other := problem.fit(small)).log_likelihood > fit.log_likelihood - _SEASON_COST:
            fit, scales = other, small
    fit, scales, bends = _drop_bends(problem, fit, scales, np.arange(1, 1 + len(shape.bends_s)))

    coefficients = fit.weights @ fit.means
    theirs = slice(len(own), len(own) + len(reversible))
    level_mm = days["mm"][-1] + coefficients[: len(own)] @ own[:, -1]
    line = float(level_mm), float(FREE * coefficients[0])
    usual = Usual((coefficients[theirs] / scales[theirs]).tolist(), *line, fit.noise)
    if len(lately):
        left = days["mm"] - days["mm"][-1] - coefficients @ design
        if len(bends) >= _RESTLESS_BENDS:
            left += coefficients[[0, *bends]] @ design[[0, *bends]]
        noise = problem.fit(np.append(scales[: -len(lately)], np.ones(len(lately)))).noise
        usual = usual.having_strayed(time_s[old], left[old], noise)
    return Model(
        msgspec.structs.replace(terms, season=float(scales[len(own)])),
        Shape(shape.steps_s, [shape.bends_s[term - 1] for term in bends]),
        usual,
        days,
        (design * scales[:, None])[scales > 0],
        fit,
    )


def _with_causes(days: Series) -> tuple[Series, list[str]]:
    """The days that have the causes which are being measured and are on record, and those."""
    names: list[str] = []
    known = np.ones(length(days), bool)
    for name in present_causes(days, slice(-1, None))[0]:
        both = known & np.isfinite(days[name])
        long = both.sum() >= _ENOUGH_DAYS and np.ptp(days["time_s"][both]) >= YEAR_S
        if both.sum() >= LEAST_DAYS and (both.mean() > 0.5 or long):
            names, known = [*names, name], both
    return take(days, known), names


def _terms(days: Series, names: list[str], own: Array, installed_s: float) -> Terms:
    centres = {name: (float(days[name].mean()), float(days[name].std()) or 1.0) for name in names}
    # Fitted alone, bends and steps would take for theirs what the causes explain.
    scaled = [(days[name] - mean) / spread for name, (mean, spread) in centres.items()]
    beside = [*scaled, *np.square(scaled)] if length(days) >= _ENOUGH_DAYS else []
    left = (
        days["mm"] - np.linalg.lstsq(np.vstack([own, *beside]).T, days["mm"])[0][: len(own)] @ own
    )
    least_mm = _LEAST_WEATHER_MM
    if np.ptp(days["time_s"]) < YEAR_S:  # A crack that is lively by the day is so by the season.
        daily_mm = np.median(np.abs(np.diff(days["mm"] - left)) / np.diff(days["time_s"])) * DAY_S
        swing_mm = np.median(days["swing_mm"]) - daily_mm
        lively_mm = max(swing_mm, 5 * np.median(np.abs(np.diff(left))))
        least_mm = max(UNSEEN_WEATHER_MM, lively_mm)
    weather_mm = float(max(1.5 * left.std(), least_mm))
    return Terms(installed_s, float(days["time_s"][-1]), weather_mm, centres)


def _drop_bends(problem: Problem, fit: Fit, scales: Array, bends: Rows) -> tuple[Fit, Array, Rows]:
    """`bends` are the numbers of their terms."""
    while len(bends):
        tried = []
        for fewer in _fewer(bends, fit):
            without = scales.copy()
            without[np.setdiff1d(bends, fewer)] = 0
            tried.append((problem.fit(without), without, fewer))
        best = max(tried, key=lambda option: _merit(option[0], option[2]))
        if _merit(best[0], best[2]) < _merit(fit, bends):
            break
        fit, scales, bends = best
    return fit, scales, bends


def _fewer(bends: Rows, fit: Fit) -> Iterator[Rows]:
    """Without the weakest; the last two, which may be out and back; or all, which may be noise."""
    yield np.delete(bends, np.abs(fit.weights @ (fit.means / fit.sds))[bends].argmin())
    if len(bends) > 1:
        yield bends[:-2]
    if len(bends) > 2:
        yield bends[:0]


def _merit(fit: Fit, bends: Rows) -> float:
    """The likelihood, with one fixed cost for each bend in place of that of its wide prior."""
    widths = np.log(fit.weights @ fit.sds[:, bends]).sum()
    return float(fit.log_likelihood - widths - _BEND_COST * len(bends))
