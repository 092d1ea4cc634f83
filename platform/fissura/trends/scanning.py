"""Looking for the first day on which the model stops explaining the crack.

Three explanations compete, each from every recent day: the rate changed, the level stepped, or
one day is wrong. Each is scored against no change, from the days up to then only.
"""

from typing import Literal, NamedTuple

import numpy as np

from fissura.trends.habits import Usual
from fissura.trends.modelling import UNSEEN_WEATHER_MM
from fissura.trends.noise import Noise
from fissura.trends.scores import running_scores
from fissura.trends.series import DAY_S, TEMPERATURE, YEAR_S, Array, Flags, Rows, Series
from fissura.trends.terms import Shape, Terms, after_outages, lasting

# Scores are in standard deviations. There are more chances of a short run than of a long one,
# and a real one soon scores higher, so its bar is higher: by 1 for a run of `_BEND_HASTE_S`.
_BEND_SCORE, _BEND_HASTE_S = 3.3, 12 * DAY_S
_STEP_SCORE, _STEP_ACROSS_OUTAGE_SCORE = 5.0, 3.5
_SEASONAL_SCORE = 2  # More, for a run that may be the season.
_OUTSIDE_SPREADS, _BEYOND_DRIFT = 2.5, 1.15
_RESTLESS = 0.15  # Each earlier change of its kind raises a bar by this share.
# In squared scores: how much better than any bend a step must fit, and how much worse a bend may.
_STEP_LEAD, _BEND_LAG = 6.0, 1.0

_LEAST_BEND_MM, _LEAST_STEP_MM = 0.05, 0.05
# No model takes out all of the weather. So a change must exceed a share of it, or else so many
# times the noise. A season or a water level is modelled less well than a measured temperature.
_THERMAL_DOUBT, _OTHER_DOUBT = (0.15, 8), (0.5, 6)

_EARLY_DAYS = 10
_RECENT_DAYS = 20
_OLDER_BENDS_EVERY = 8
_DAYS_AFTER_OUTAGE = 5

Kind = Literal["bend", "step", "outlier"]


class Change(NamedTuple):
    """Rows of the days: that on which it is `known`, and that at which it `began`."""

    kind: Kind
    known: int
    began: int
    mm: float


class _Candidates(NamedTuple):
    """One row a candidate and one column a new day. A score is 0 where it is none on that day."""

    score: Array
    mm: Array
    began: Rows
    age: Rows

    @property
    def best(self) -> Array:
        return np.asarray(self.score.max(axis=0))

    def first(self, kind: Kind, passes: Flags) -> list[Change]:
        for day in np.flatnonzero(passes.any(axis=0)):
            best = (self.score[:, day] * passes[:, day]).argmax()
            began = int(self.began[best])
            return [
                Change(kind, began + int(self.age[best, day]), began, float(self.mm[best, day]))
            ]
        return []


def scan(
    days: Series, first: int, terms: Terms, shape: Shape, usual: Usual, earlier_bends: int
) -> tuple[Change | None, Flags]:
    """The first change that is known on a row from `first` on, and which of those rows are calm."""
    time_s, lone = days["time_s"], days["lone"][first:] > 0
    outage = after_outages(time_s)
    bends, steps, outliers = _candidates(days, first, terms, shape, usual.noise, outage)
    share, noises = _THERMAL_DOUBT if list(terms.centres) == [TEMPERATURE] else _OTHER_DOUBT
    doubt_mm = min(share * terms.weather_mm, noises * usual.noise.sd_mm)

    across = outage[steps.began, None]
    bar = np.where(across, _STEP_ACROSS_OUTAGE_SCORE, _STEP_SCORE)
    least_mm = np.where(across, max(doubt_mm, usual.drift_mm / 2), 2 * max(doubt_mm, usual.jump_mm))
    lead = steps.score**2 - np.maximum(bends.best, outliers.best) ** 2
    is_step = (
        (steps.score > bar * (1 + _RESTLESS * len(shape.steps_s)))
        & (np.abs(steps.mm) >= np.maximum(least_mm, _LEAST_STEP_MM))
        & (steps.score == steps.best)
        & (
            ((lead > _STEP_LEAD) & (steps.age > 0))
            | (across & (lead > -_STEP_LEAD) & (steps.age >= _DAYS_AFTER_OUTAGE))
            | (lone & (lead > -1e-3) & (steps.age == 0))  # The next reading is months away.
        )
    )
    doubtful = np.where(
        across, steps.age < _DAYS_AFTER_OUTAGE, (steps.score > bar) & (steps.age < 2)
    )

    lasted_s = np.maximum(time_s[first:] - time_s[bends.began - 1, None], 1)
    # In its first year, a crack may do things with the weather that no term foresees.
    young = time_s[first:] - terms.installed_s < YEAR_S
    least_mm = np.where(young, terms.weather_mm, doubt_mm).clip(
        max(_BEYOND_DRIFT * usual.drift_mm, _LEAST_BEND_MM)
    )
    rival = np.maximum(steps.best, outliers.best) ** 2 - _BEND_LAG
    # A rise that nobody watched may have been a step, so the days since must show it going on.
    unwatched = (steps.score * across).max(axis=0) ** 2 + _STEP_LEAD
    # What began in the first year and has lasted for months is easily the season.
    seasonal = (time_s[bends.began, None] - terms.installed_s < 0.9 * YEAR_S) & (
        bends.age > _RECENT_DAYS
    )
    bar = _BEND_SCORE + _BEND_HASTE_S / lasted_s + _SEASONAL_SCORE * seasonal
    # A swing from one side of its usual wandering to the other is no news.
    departure_mm = usual.departure_mm(days, terms)[first:]
    is_bend = (
        (bends.score > bar * usual.persistence * (1 + _RESTLESS * earlier_bends))
        & (np.abs(bends.mm) >= least_mm * (1 + earlier_bends / 2))
        & (np.sign(bends.mm) * departure_mm > _OUTSIDE_SPREADS * usual.spread_mm)
        & (bends.score**2 > np.maximum(rival, unwatched))
        & (bends.age >= np.where(lone, 1, 2))
    )

    is_outlier = outliers.score > np.maximum(steps.best, bends.best).clip(_STEP_SCORE)
    changes = [
        *outliers.first("outlier", is_outlier & (outliers.age > 0)),
        *steps.first("step", is_step),
        *bends.first("bend", is_bend),
    ]
    calm = np.asarray(~(doubtful & (steps.age >= 0)).any(axis=0))
    return min(changes, key=lambda change: change.known, default=None), calm


def early_step(days: Series, shape: Shape) -> Change | None:
    """A jump in the first days, before there is a model that it could depart from."""
    time_s, moves = days["time_s"], np.diff(days["mm"])
    if not 0 < len(moves) < _EARLY_DAYS or shape.steps_s:
        return None
    row, lone = int(np.abs(moves).argmax()), days["lone"][-1]
    # A logger's step at noon is spread over two moves, and one more must show that it has ended.
    beside = [] if lone else [n for n in (row - 1, row + 1) if 0 <= n < len(moves)]
    theirs = [row, *sorted(beside, key=lambda n: -abs(moves[n]))[:1]]
    mm, others = float(moves[theirs].sum()), np.abs(np.delete(moves, theirs))
    ended = lone or (len(others) and max(theirs) < len(moves) - 1)
    # An inspector's second reading has nothing to compare with but the whole range of a season.
    usual_mm = 8 * others.max() if len(others) else 4 * UNSEEN_WEATHER_MM
    if ended and abs(mm) > max(usual_mm, 2 * np.median(days["swing_mm"]), UNSEEN_WEATHER_MM):
        return Change("step", len(time_s) - 1, max(theirs) + 1, mm)
    return None


def _candidates(
    days: Series, first: int, terms: Terms, shape: Shape, noise: Noise, outage: Flags
) -> tuple[_Candidates, ...]:
    """Bends, steps and outliers. Which are tried on a day does not depend on `first`."""
    time_s = days["time_s"]
    rows = np.arange(len(time_s))
    recent, spaced = rows >= first - _RECENT_DAYS, rows % _OLDER_BENDS_EVERY == 0
    onsets, edges, odd = (rows[1:][kept[1:]] for kept in (recent | spaced, recent | outage, recent))
    years = np.maximum(time_s - time_s[onsets - 1, None], 0) / YEAR_S
    # A step at noon shows by half in that day's mean.
    halves = np.clip(rows - odd[:, None] + 0.5, 0, 1)
    shapes = np.vstack([years, rows >= edges[:, None], halves, rows == odd[:, None]])
    settled_s = time_s[outage & (time_s < terms.chosen_s - _RECENT_DAYS * DAY_S)]
    design = np.vstack(
        [lasting(time_s, shape), terms.reversible(days), terms.shifts(days, settled_s)]
    )
    score, mm = running_scores(days, first, design, noise, shapes)

    mm[: len(onsets)] *= years[:, first:]
    began = np.concatenate([onsets, edges, odd, odd])
    age = rows[first:] - began[:, None]
    lasts = np.concatenate([spaced[onsets], outage[edges], np.zeros(2 * len(odd), bool)])
    score[(age < 0) | ((age > _RECENT_DAYS) & ~lasts[:, None])] = 0
    parts = slice(len(onsets)), slice(len(onsets), -len(odd)), slice(-len(odd), None)
    return tuple(_Candidates(score[part], mm[part], began[part], age[part]) for part in parts)
