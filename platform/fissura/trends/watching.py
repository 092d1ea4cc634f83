"""Following a crack from day to day: raising alarms, and keeping its model up to date."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fissura.trends.alarms import Alarm, AlarmKind
from fissura.trends.candidates import Change
from fissura.trends.habits import Usual
from fissura.trends.modelling import LEAST_DAYS, Model, choose_model, present_causes
from fissura.trends.scanning import early_step, scan
from fissura.trends.series import (
    DAY_S,
    YEAR_S,
    Array,
    Series,
    causes,
    empty,
    joined,
    length,
    moment,
    take,
)
from fissura.trends.terms import Shape, Terms

NEGLIGIBLE_MM_PER_YEAR = 0.02

# The chance that starts an alarm, that does so soon after a bend, and that keeps one.
_SURE, _PROBABLE, _LIKELY = 0.995, 0.96, 0.8
_SURE_BY_HAND = 0.975  # A few visits are few chances to be wrong.
_SOON_S = 90 * DAY_S
# A new gauge may creep shut as it beds in. Closing is not urgent, so that is given time to show.
_BEDDING_IN_S, _BEDDING_IN_MM_PER_YEAR = 1.75 * YEAR_S, 0.2
_DIRECTIONS: tuple[tuple[AlarmKind, int], ...] = (("growing", 1), ("closing", -1))
_REVIEW_WITHIN_S = 45 * DAY_S
_NEW_S = 14 * DAY_S  # A gauge this new is reviewed every other day.
_REVIEW_PUT_OFF_DAYS = 6
_LEAST_SPIKE_MM = 0.1
# The days that are kept: all of the latest, and a sample of those of the years before.
_WHOLE_DAYS, _SAMPLED_DAYS, _FEWEST_DAYS = 120, 240, 40
_KEPT_S = 5 * YEAR_S


class Watch(msgspec.Struct):
    """Of a bounded size, so a new day costs the same however long the history is."""

    days: Series = msgspec.field(default_factory=empty)
    installed_s: float = 0
    steps: list[tuple[float, float]] = []  # When, and by how many mm.
    bends_s: list[float] = []
    upsets_s: list[float] = []  # When it alarmed of a bend.
    model: tuple[Terms, Usual] | None = None
    present: list[str] = []  # The causes that were being measured at the last review.
    review_s: float = 0
    moving: Alarm | None = None
    alarmed_rate: float = 0

    def shape(self, breaks_s: Sequence[float]) -> Shape:
        first_s = self.days["time_s"][0]
        steps_s = [s for s in (*breaks_s, *(s for s, _ in self.steps)) if s > first_s]
        return Shape(steps_s, self.bends_s)


def watch_days(watch: Watch, new: Series, breaks_s: Sequence[float]) -> list[Alarm]:
    """Take in the days, in order. How they are split between calls changes nothing.

    `breaks_s` are the times of events across which the level cannot be compared.
    """
    alarms: list[Alarm] = []
    while length(new):
        before = length(watch.days)
        if not before:
            watch.installed_s = float(new["time_s"][0])
        due = int(np.searchsorted(new["time_s"], watch.review_s))
        days = joined([watch.days, take(new, slice(due + _REVIEW_PUT_OFF_DAYS + 1))])
        row, change = _next_stop(watch, days, breaks_s)
        end = length(days) if row is None else row + 1
        watch.days, new = take(days, slice(end)), take(new, slice(end - before, None))
        if row is not None:
            now_s = float(days["known_s"][row])
            change = change or early_step(watch.days, watch.shape(breaks_s))
            alarms += _apply(watch, change, now_s) if change else []
            if length(watch.days) >= LEAST_DAYS:
                alarms += _review(watch, breaks_s, now_s)
    return alarms


def _next_stop(
    watch: Watch, days: Series, breaks_s: Sequence[float]
) -> tuple[int | None, Change | None]:
    """The first new row that shows a change or calls for a review. Rows are those of `days`."""
    first = length(watch.days)
    if watch.model is None:
        return first, None
    terms, usual = watch.model
    usable = np.flatnonzero(terms.usable(days))
    judged = int(np.searchsorted(usable, first))
    change, calm = None, np.ones(length(days), bool)
    if LEAST_DAYS <= judged < len(usable):
        shape = watch.shape(breaks_s)
        change, calm[usable[judged:]] = scan(
            take(days, usable), judged, terms, shape, usual, len(watch.upsets_s)
        )
    # A review in the middle of a jump would take the jump for noise.
    overdue = np.cumsum(days["time_s"] >= watch.review_s)
    stops = ((overdue > 0) & calm | (overdue > _REVIEW_PUT_OFF_DAYS))[first:]
    stops |= [names != watch.present for names in present_causes(days, slice(first, None))]
    stop = first + int(stops.argmax()) if stops.any() else None
    if change and (stop is None or usable[change.known] <= stop):
        known, began = int(usable[change.known]), int(usable[change.began])
        return known, change._replace(known=known, began=began)
    return stop, None


def _apply(watch: Watch, change: Change, now_s: float) -> list[Alarm]:
    days, row = watch.days, change.began
    after_s, began_s = (float(s) for s in days["time_s"][row - 1 : row + 1])
    rows = np.arange(length(days))
    if change.kind == "bend":
        watch.bends_s = sorted({*watch.bends_s, after_s})
        return []
    if change.kind == "outlier":
        watch.days = take(days, rows != row)
        least_mm = max(_LEAST_SPIKE_MM, 2 * np.median(days["swing_mm"]))
        if began_s - after_s > 2 * DAY_S or abs(change.mm) < least_mm:
            return []
        reason = f"it spiked on {moment(began_s):%Y-%m-%d}"
        return [Alarm(now_s, "sensor_fault", reason, began_s, after_s)]
    if not days["lone"][row]:  # The step may lie inside either day, and spoil its mean.
        spoilt = (rows >= max(row - 1, 1)) & (rows <= min(row, rows[-1] - 1))
        watch.days = take(days, ~spoilt)
    elif watch.steps and watch.steps[-1][0] == after_s and watch.steps[-1][1] * change.mm > 0:
        watch.steps.pop()  # It moved at the last visit too, so that was the start of growth.
        watch.bends_s = sorted({*watch.bends_s, float(days["time_s"][row - 2])})
        return []
    watch.steps.append((began_s, change.mm))
    reason = f"stepped {change.mm:+.2f} mm on {moment(began_s):%Y-%m-%d}"
    if began_s - after_s > 2 * DAY_S:
        dates = f"{moment(after_s):%Y-%m-%d} and {moment(began_s):%Y-%m-%d}"
        reason = f"stepped {change.mm:+.2f} mm between {dates}"
    return [Alarm(now_s, "step", reason, began_s, after_s)]


def _review(watch: Watch, breaks_s: Sequence[float], now_s: float) -> list[Alarm]:
    """Fit the model again, drop the bends that it no longer needs, and judge the rate."""
    watch.days = take(watch.days, _kept(watch.days["time_s"]))
    first_s, last_s = (float(s) for s in watch.days["time_s"][[0, -1]])
    watch.steps = [step for step in watch.steps if step[0] > first_s]
    watch.bends_s = [s for s in watch.bends_s if s > first_s]
    model = choose_model(watch.days, watch.shape(breaks_s), watch.installed_s)
    watch.model, watch.bends_s = (model.terms, model.usual), model.shape.bends_s
    watch.upsets_s = [s for s in watch.upsets_s if s > first_s]
    watch.present = present_causes(watch.days, slice(-1, None))[0]
    since_s = max([first_s, *watch.bends_s])
    within_s = DAY_S * 1.5 if last_s - watch.installed_s < _NEW_S else _REVIEW_WITHIN_S
    watch.review_s = last_s + min((last_s - since_s) / 3, within_s) + 1
    return _judge_rate(watch, model, now_s, since_s)


def _judge_rate(watch: Watch, model: Model, now_s: float, since_s: float) -> list[Alarm]:
    # A thermometer that fails widens the interval, which is no reason to end an alarm.
    impaired = any(
        name not in watch.present and np.isfinite(watch.days[name]).mean() > 0.5
        for name in causes(watch.days)
    )
    if length(watch.days) <= LEAST_DAYS and watch.days["covered_s"][-1]:
        return []  # A step at noon of the second day makes a straight line of three.
    for kind, sign in _DIRECTIONS:
        open_alarm = watch.moving if watch.moving and watch.moving.kind == kind else None
        least, needed = NEGLIGIBLE_MM_PER_YEAR, _SURE_BY_HAND if watch.days["lone"][-1] else _SURE
        if open_alarm:
            if model.fit.chance_beyond(least / 2, sign) < (1 - _LIKELY if impaired else _LIKELY):
                watch.moving = None
            least = 2 * watch.alarmed_rate  # It alarms again when it has doubled its pace.
        elif watch.bends_s and now_s - since_s < _SOON_S:
            needed = _PROBABLE
        elif kind == "closing" and now_s - watch.installed_s < _BEDDING_IN_S:
            least = _BEDDING_IN_MM_PER_YEAR
        if now_s - watch.installed_s < YEAR_S and not watch.bends_s:
            # Whatever the terms say, a part of one year must show more than the weather's share.
            least = max(least, model.terms.weather_mm / 3 * YEAR_S / (now_s - since_s))
        if model.fit.chance_beyond(least, sign) < needed:  # This is the quicker to work out.
            continue
        if (fitted := model.rate_fit()).chance_beyond(least, sign) >= needed:
            watch.alarmed_rate = abs(fitted.rate_quantiles([0.5])[0])
            rate = f"{watch.alarmed_rate:.2f} mm a year since about {moment(since_s):%Y-%m-%d}"
            alarm = Alarm(now_s, kind, f"{kind} {rate}", since_s, since_s)
            watch.moving = open_alarm or alarm
            watch.upsets_s += [now_s] if watch.bends_s else []
            return [alarm]
    return []


def _kept(time_s: Array) -> Array:
    """Old days are sampled, not averaged, so that the model of the noise still holds for them."""
    rows = np.arange(len(time_s))
    rows = rows[(time_s >= time_s[-1] - _KEPT_S) | (rows >= len(rows) - _FEWEST_DAYS)]
    old, whole = rows[:-_WHOLE_DAYS], rows[-_WHOLE_DAYS:]
    every_days = 1
    while len(old) > _SAMPLED_DAYS:
        every_days *= 2
        old = old[np.unique(time_s[old] // (every_days * DAY_S), return_index=True)[1]]
    return np.concatenate([old, whole])
