"""A crack's width and growth, from the widths that were measured in its photos."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from fissura.cracks import sparklines, wording
from fissura.cracks.limits import Limit
from fissura.cracks.statuses import urgency
from fissura.store.tables import Row
from fissura.trends.growth import FORECAST_YEARS, STABLE_WITHIN_MM_PER_YEAR
from fissura.trends.series import DAY_S, YEAR_S

# Assumed standard deviations of what a few photos cannot show: a crack's yearly swing, and what the
# weather of the day adds.
_SEASON_MM, _WEATHER_MM = 0.05, 0.015
_LEAST_SPAN_DAYS = 2


class _Rate(NamedTuple):
    """In mm a year, with half of its 95% interval."""

    rate: float
    margin: float

    @property
    def state(self) -> str:
        if abs(self.rate) > self.margin:
            return "growing" if self.rate > 0 else "closing"
        settled = abs(self.rate) + self.margin < STABLE_WITHIN_MM_PER_YEAR
        return "stable" if settled else "too_early"


def assess_photos(widths: list[Row], limit: Limit | None, previous: Row) -> Row:
    """Figures of the assessments table, from rows of the widths table and the last assessment.

    Photos with one baseline show the same stretch of the crack. Only a later photo of that stretch
    can take back what one of them showed.
    """
    views: dict[str, list[Row]] = defaultdict(list)
    for width in sorted({width["sha256"]: width for width in widths}.values(), key=_when):
        views[width["baseline"]].append(width)
    # Against the highest threshold that it is over, else against the lowest.
    spells: list[list[Row]] = []
    limit_mm = None
    for limit_mm in limit.thresholds_mm if limit else ():
        if spells := [spell for view in views.values() if (spell := _spell_over(view, limit_mm))]:
            break
    over = "over_limit" if limit and limit_mm == limit.critical_mm else "over_warning"
    shown = max(
        [spell[-1] for spell in spells] or [_latest(view, limit_mm) for view in views.values()],
        key=lambda width: width["width_mm"],
    )
    rates = (rate for view in views.values() if (rate := _rate(view)))
    rate = max(rates, key=lambda one: one.rate - one.margin, default=None)
    trend = rate.state if rate else "too_early"
    # A photo that cannot judge the limit shows a crack, and no more.
    unjudged = trend != "growing" and not _is_fit(shown, limit_mm)
    found_at = _when(shown) if unjudged and not spells else None
    last_seen = max(map(_when, widths))
    named = wording.threshold(limit, limit_mm) if limit and limit_mm else None
    return {
        "status": min([over] * bool(spells) + ["damage_found" if unjudged else trend], key=urgency),
        "reasons": f"{_describe(shown, limit_mm, named, bool(spells))}; {_describe_rate(rate)}.",
        "sensor": None,
        "last_seen": last_seen,
        "width_mm": shown["width_mm"],
        "movement_mm": shown["change_mm"],
        "trend": trend,
        "rate_mm_per_year": rate and rate.rate,
        "rate_low": rate and rate.rate - rate.margin,
        "rate_high": rate and rate.rate + rate.margin,
        f"{over}_since": min((_when(spell[0]) for spell in spells), default=None),
        "sparkline": sparklines.encode(
            *np.array([(_when(w).timestamp(), w["width_mm"]) for w in views[shown["baseline"]]]).T
        ),
        "peak_width_mm": max((w["width_mm"] for spell in spells for w in spell), default=None),
        "damage_found_since": found_at,
        "last_damage": found_at,
        **(_forecast(shown, rate, limit.critical_mm) if limit and rate else {}),
        "growing_since": (previous.get("growing_since") or last_seen)
        if trend == "growing"
        else None,
    }


def _forecast(width: Row, rate: _Rate, limit_mm: float) -> Row:
    if rate.state != "growing" or width["width_mm"] >= limit_mm:
        return {}
    rates = {
        "": rate.rate,
        "_earliest": rate.rate + rate.margin,
        "_latest": rate.rate - rate.margin,
    }
    return {
        f"reaches_limit{which}": _when(width) + timedelta(seconds=years * YEAR_S)
        for which, mm_per_year in rates.items()
        if (years := (limit_mm - width["width_mm"]) / mm_per_year) <= FORECAST_YEARS
    }


def _when(width: Row) -> datetime:
    when: datetime = width["time"] or width["measured_at"]
    return when


def _is_fit(width: Row, limit_mm: float | None) -> bool:
    return limit_mm is None or bool(width["finest_limit_mm"] <= limit_mm)


def _latest(view: list[Row], limit_mm: float | None) -> Row:
    return next((width for width in reversed(view) if _is_fit(width, limit_mm)), view[-1])


def _spell_over(view: list[Row], limit_mm: float | None) -> list[Row]:
    """The photos since the crack went over its limit, if none has since shown it clearly under."""
    spell: list[Row] = []
    for width in view if limit_mm else ():
        is_fit, mm = _is_fit(width, limit_mm), width["width_mm"]
        if is_fit and mm + width["uncertainty_mm"] < limit_mm:
            spell = []
        elif mm - (0 if is_fit else width["uncertainty_mm"]) > limit_mm or (spell and is_fit):
            spell.append(width)
    return spell


def _rate(view: list[Row]) -> _Rate | None:
    """A line through the changes at the same spots, weighted by their uncertainties."""
    dated = [width for width in view if width["time"]]
    years = np.array([width["time"].timestamp() for width in dated]) / YEAR_S
    if not dated or np.ptp(years) < _LEAST_SPAN_DAYS * DAY_S / YEAR_S:
        return None
    own = [(width["change_uncertainty_mm"] / 1.96) ** 2 for width in dated]
    apart = years[:, None] - years
    same_day = np.abs(apart) < DAY_S / YEAR_S
    shared = _SEASON_MM**2 * np.cos(2 * np.pi * apart) + _WEATHER_MM**2 * same_day
    terms = np.column_stack([years - years.mean(), np.ones_like(years)])
    weighted = np.linalg.solve(np.diag(own) + shared, terms).T
    spread = np.linalg.inv(weighted @ terms)
    rate = spread[0] @ weighted @ [width["change_mm"] for width in dated]
    return _Rate(float(rate), float(1.96 * np.sqrt(spread[0, 0])))


def _describe(width: Row, limit_mm: float | None, named: str | None, is_over: bool) -> str:
    day = f"of {width['time']:%Y-%m-%d}" if width["time"] else "without a date"
    said = f"{width['width_mm']:.2f} ± {width['uncertainty_mm']:.2f} mm in a photo {day}"
    if limit_mm is None:
        return f"{said}, no limit set"
    if is_over:
        place = "over" if width["width_mm"] > limit_mm else "not yet clearly back under"
    elif not _is_fit(width, limit_mm):
        place = f"too {width['limited_by']} for"
    else:
        place = "within" if width["width_mm"] + width["uncertainty_mm"] < limit_mm else "close to"
    return f"{said}, {place} {named}"


def _describe_rate(rate: _Rate | None) -> str:
    if rate is None:
        return "no earlier photo of the same spots"
    return wording.rate(rate.state, rate.rate, rate.rate - rate.margin, rate.rate + rate.margin)
