"""Deciding on which day the model stops explaining the crack, and what has happened."""

import numpy as np

from fissura.trends.candidates import RECENT_DAYS, Candidates, Change, candidates
from fissura.trends.habits import Usual
from fissura.trends.modelling import UNSEEN_WEATHER_MM
from fissura.trends.series import DAY_S, TEMPERATURE, YEAR_S, Array, Flags, Series, take
from fissura.trends.terms import Shape, Terms, after_outages

# Scores are in standard deviations. There are more chances of a short run than of a long one,
# and a real one soon scores higher, so its bar is higher: by 1 for a run of `_BEND_HASTE_S`.
_BEND_SCORE, _BEND_HASTE_S = 3.3, 12 * DAY_S
_STEP_SCORE, _STEP_ACROSS_OUTAGE_SCORE = 5.0, 3.5
_SEASONAL_SCORE = 2  # More, for a run that may be the season.
_OUTSIDE_SPREADS, _BEYOND_DRIFT = 2.5, 1.15  # Times the usual, which a bend must move by.
_MOST_PERSISTENCE = 1.5  # Growth that is not yet found is persistent too, and must not hide itself.
_RESTLESS = 0.15  # Each earlier change of its kind raises a bar by this share.
# In squared scores: how much better than any bend a step must fit, and how much worse a bend may.
_STEP_LEAD, _BEND_LAG = 6.0, 1.0

_LEAST_BEND_MM, _LEAST_STEP_MM = 0.05, 0.05
# No model takes out all of the weather. So a change must exceed a share of it, or else so many
# times the noise. A season or a water level is modelled less well than a measured temperature.
_THERMAL_DOUBT, _OTHER_DOUBT = (0.15, 8), (0.5, 6)

_EARLY_DAYS = 10
_DAYS_AFTER_OUTAGE = 5


def scan(
    days: Series, first: int, terms: Terms, shape: Shape, usual: Usual, earlier_bends: int
) -> tuple[Change | None, Flags]:
    """The first change that is known on a row from `first` on, and which of those rows are calm."""
    new, outage = take(days, slice(first, None)), after_outages(days["time_s"])
    bends, steps, outliers = candidates(days, first, terms, shape, usual.noise, outage)
    across = outage[steps.began, None]

    step_bar = np.where(across, _STEP_ACROSS_OUTAGE_SCORE, _STEP_SCORE)
    lead = steps.score**2 - np.maximum(bends.best, outliers.best) ** 2
    is_step = (
        (steps.score > step_bar * (1 + _RESTLESS * len(shape.steps_s)))
        & (steps.score == steps.best)
        & _is_large_step(steps, across, terms, usual)
        & (
            ((lead > _STEP_LEAD) & (steps.age > 0))
            | (across & (lead > -_STEP_LEAD) & (steps.age >= _DAYS_AFTER_OUTAGE))
            | ((new["lone"] > 0) & (lead > -1e-3) & (steps.age == 0))  # The next is months away.
        )
    )

    bend_bar = _bend_bar(bends, days["time_s"], first, terms) * min(
        usual.persistence, _MOST_PERSISTENCE
    )
    rival = np.maximum(steps.best, outliers.best) ** 2 - _BEND_LAG
    # A rise that nobody watched may have been a step, so the days since must show it going on.
    unwatched = (steps.score * across).max(axis=0) ** 2 + _STEP_LEAD
    is_bend = (
        (bends.score > bend_bar * (1 + _RESTLESS * earlier_bends))
        & (bends.score**2 > np.maximum(rival, unwatched))
        & (bends.age >= np.where(new["lone"], 1, 2))
        & _is_large_bend(bends, new, terms, usual, earlier_bends)
    )

    is_outlier = outliers.score > np.maximum(steps.best, bends.best).clip(_STEP_SCORE)
    changes = [
        *outliers.first("outlier", is_outlier & (outliers.age > 0)),
        *steps.first("step", is_step),
        *bends.first("bend", is_bend),
    ]
    jumping = (steps.score > step_bar) & (steps.age < 2)
    doubtful = np.where(across, steps.age < _DAYS_AFTER_OUTAGE, jumping) & (steps.age >= 0)
    calm = np.asarray(~doubtful.any(axis=0))
    return min(changes, key=lambda change: change.known, default=None), calm


def _bend_bar(bends: Candidates, time_s: Array, first: int, terms: Terms) -> Array:
    lasted_s = np.maximum(time_s[first:] - time_s[bends.began - 1, None], 1)
    # What began in the first year and has lasted for weeks is easily the season.
    early = time_s[bends.began, None] - terms.installed_s < 0.9 * YEAR_S
    seasonal = early & (bends.age > RECENT_DAYS)
    return np.asarray(_BEND_SCORE + _BEND_HASTE_S / lasted_s + _SEASONAL_SCORE * seasonal)


def _is_large_step(steps: Candidates, across: Flags, terms: Terms, usual: Usual) -> Flags:
    doubt_mm = _doubt_mm(terms, usual)
    least_mm = np.where(across, max(doubt_mm, usual.drift_mm / 2), 2 * max(doubt_mm, usual.jump_mm))
    return np.asarray(np.abs(steps.mm) >= np.maximum(least_mm, _LEAST_STEP_MM))


def _is_large_bend(
    bends: Candidates, new: Series, terms: Terms, usual: Usual, earlier: int
) -> Flags:
    # In its first year, a crack may do things with the weather that no term foresees.
    young = new["time_s"] - terms.installed_s < YEAR_S
    least_mm = np.where(young, terms.weather_mm, _doubt_mm(terms, usual))
    least_mm = least_mm.clip(max(_BEYOND_DRIFT * usual.drift_mm, _LEAST_BEND_MM)) * (
        1 + earlier / 2
    )
    # A swing from one side of its usual wandering to the other is no news.
    outside = (
        np.sign(bends.mm) * usual.departure_mm(new, terms) > _OUTSIDE_SPREADS * usual.spread_mm
    )
    return np.asarray((np.abs(bends.mm) >= least_mm) & outside)


def _doubt_mm(terms: Terms, usual: Usual) -> float:
    share, noises = _THERMAL_DOUBT if list(terms.centres) == [TEMPERATURE] else _OTHER_DOUBT
    return min(share * terms.weather_mm, noises * usual.noise.sd_mm)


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
