"""The kinds of alert: when an assessment calls for each, and what counts as getting worse."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from fissura.store.tables import Row

# A forecast opens an alert within the first, and keeps it open within the second.
_FORECAST_OPENS, _FORECAST_HOLDS = timedelta(days=365), timedelta(days=730)
_LEAST_NEARER = timedelta(days=30)
_LEAST_WIDER_MM, _WIDER_SHARE = 0.05, 0.1


class Measure(NamedTuple):
    """How bad it is now, and how bad it must get to be news to someone who has seen that."""

    now: float = 0
    worse_above: float = math.inf


class Kind(NamedTuple):
    """A kind that `happens` is about single moments, and its measure is the time of the last."""

    title: str
    severity: str
    measure: Callable[[Row], Measure] = lambda _: Measure()
    happens: bool = False


def _width(assessment: Row) -> Measure:
    """By the spell's peak, so that the swings of each day and year are news only once."""
    peak_mm = assessment["peak_width_mm"]
    return Measure(peak_mm, peak_mm + max(_LEAST_WIDER_MM, _WIDER_SHARE * peak_mm))


def _pace(assessment: Row) -> Measure:
    pace = abs(assessment["rate_mm_per_year"] or 0)
    return Measure(pace, 2 * pace)


def _nearness(assessment: Row) -> Measure:
    due = assessment["reaches_limit"]
    nearer = max((due - assessment["last_seen"]) / 2, _LEAST_NEARER)
    return Measure(-due.timestamp(), -(due - nearer).timestamp())


def _latest(column: str) -> Callable[[Row], Measure]:
    return lambda assessment: Measure(*[assessment[column].timestamp()] * 2)


# Most urgent first.
KINDS = {
    "over_limit": Kind("Over its limit", "critical", _width),
    "forecast": Kind("Forecast to reach its limit", "warning", _nearness),
    "growing": Kind("Growing", "warning", _pace),
    "step": Kind("Sudden step", "warning", _latest("last_step"), happens=True),
    "over_warning": Kind("Over its warning width", "warning", _width),
    "damage_found": Kind("New damage found", "warning", _latest("last_damage"), happens=True),
    "sensor_fault": Kind("Sensor fault", "warning"),
    "no_data": Kind("No data", "warning"),
    "closing": Kind("Closing", "info", _pace),
}


def since(kind: str, assessment: Row, is_open: bool) -> datetime | None:
    """Since when the assessment has called for this alert, if it does."""
    began: datetime | None = assessment.get(f"{kind}_since")
    if kind == "forecast" and (due := assessment.get("reaches_limit")):
        within = _FORECAST_HOLDS if is_open else _FORECAST_OPENS
        if due - assessment["last_seen"] <= within and not assessment["over_limit_since"]:
            began = assessment["last_seen"]
    return began
