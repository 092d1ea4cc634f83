"""A crack's present state and the reasons for it, from its evidence alone."""

import math
from collections import Counter
from datetime import UTC, datetime

from fissura.cracks.evidence import Crack, Gauge
from fissura.cracks.growth import Growth, estimate_growth
from fissura.cracks.limits import HOLD_DAYS, over_limit_since_s
from fissura.cracks.photo_trend import assess_photos
from fissura.cracks.statuses import SEVERITIES, urgency
from fissura.media import labels
from fissura.store.tables import Row

_FILE_NAMES = {"tap": "tap recordings", "photo": "photos"}


def assess(crack: Crack, previous: Row | None = None) -> Row:
    """A row of the assessments table. Its figures are those of the crack's most urgent series."""
    series = [_assess_gauge(gauge, crack.limit_mm) for gauge in crack.gauges]
    if crack.photo_widths:
        series.append(assess_photos(crack.photo_widths, crack.limit_mm))
    series.sort(key=lambda one: urgency(one["status"]))
    reasons = [
        f"{s['sensor']}: {s['reasons']}" if series[1:] and s["sensor"] else s["reasons"]
        for s in series
    ]
    reasons += _describe_verdicts(crack.verdicts)
    # That a measured crack shows in a photo is no news, so findings decide only where no gauge
    # does, and only those without a width.
    measured = [one for one in series if "last_seen" in one]
    sized = {width["sha256"] for width in crack.photo_widths}
    verdicts = [verdict for verdict in crack.verdicts if verdict["sha256"] not in sized]
    row = series[0] if measured else _assess_verdicts(verdicts)
    if verdicts and not any(one["sensor"] for one in measured):
        row["status"] = min(row["status"], _assess_verdicts(verdicts)["status"], key=urgency)
    for column in (f"{kind}_since" for kind in SEVERITIES):
        row[column] = min((one[column] for one in series if one.get(column)), default=None)
    if row["growing_since"] and previous and previous["growing_since"]:
        row["growing_since"] = previous["growing_since"]
    return row | {
        "structure": crack.structure,
        "crack": crack.crack,
        "reasons": " ".join(reasons) or "No readings, taps or photos yet.",
        "limit_mm": crack.limit_mm,
        "confirmed": crack.confirmed,
        "simulated": crack.simulated,
    }


def _assess_gauge(gauge: Gauge, limit_mm: float | None) -> Row:
    if not len(gauge.time_s):
        reasons = f"No readings from {gauge.sensor} yet."
        return {"status": "no_data", "sensor": gauge.sensor, "reasons": reasons}
    last_seen = _time(gauge.time_s[-1])
    growth = estimate_growth(gauge)
    over_s = over_limit_since_s(gauge, limit_mm)
    statuses = [growth.state, *["step"] * len(growth.steps), *["over_limit"] * (over_s is not None)]
    return {
        "status": min(statuses, key=urgency),
        "reasons": f"{_describe_width(gauge, limit_mm, over_s)}; {_describe_growth(growth)}",
        "sensor": gauge.sensor,
        "last_seen": last_seen,
        "movement_mm": float(gauge.movement_mm[-1]),
        "width_mm": None if gauge.width_mm is None else float(gauge.width_mm[-1]),
        "trend": growth.state,
        "rate_mm_per_year": growth.rate,
        "rate_low": growth.low,
        "rate_high": growth.high,
        "over_limit_since": None if over_s is None else _time(over_s),
        "growing_since": last_seen if growth.state == "growing" else None,
        "no_data_since": _time(gauge.time_s[-1] + gauge.patience_s),
    }


def _assess_verdicts(verdicts: list[Row]) -> Row:
    judged = [v["damaged"] for v in verdicts if v["damaged"] is not None and not v["unfamiliar"]]
    if any(judged):
        status = "damage_found"
    elif len(judged) < len(verdicts):
        status = "unjudged"
    else:
        status = "no_damage" if verdicts else "no_data"
    return {
        "status": status,
        "last_seen": max((v["time"] for v in verdicts if v["time"]), default=None),
    }


def _describe_width(gauge: Gauge, limit_mm: float | None, over_s: float | None) -> str:
    if gauge.width_mm is None:
        return (
            f"Moved {gauge.movement_mm[-1]:+z.2f} mm; no width at installation, so no limit applies"
        )
    width_mm = gauge.width_mm[-1]
    if limit_mm is None:
        return f"{width_mm:z.2f} mm, no limit set"
    digits = 2 if abs(width_mm - limit_mm) >= 0.01 and round(limit_mm, 2) == limit_mm else 3
    limit = f"the {limit_mm:.{digits}f} mm limit"
    if over_s is None:
        place = f"one reading over {limit}" if width_mm > limit_mm else f"within {limit}"
    elif width_mm > limit_mm:
        place = f"over {limit}"
    else:
        place = f"but over {limit} within the last {HOLD_DAYS} days of readings"
    return f"{width_mm:z.{digits}f} mm, {place}"


def _describe_growth(growth: Growth) -> str:
    if growth.rate is None or growth.low is None or growth.high is None:
        return "too early to tell growth from the seasons."
    words = {"growing": "growing", "closing": "closing,", "stable": "stable,"}
    # Rounded outwards, so that the interval never looks narrower than it is.
    low, high = math.floor(growth.low * 100) / 100, math.ceil(growth.high * 100) / 100
    rate = f"{growth.rate:z.2f} mm a year ({low:z.2f} to {high:z.2f})"
    steps = (f" Stepped {mm:+.2f} mm on {_time(time_s):%Y-%m-%d}." for time_s, mm in growth.steps)
    return f"{words.get(growth.state, 'too early to tell,')} {rate}.{''.join(steps)}"


def _describe_verdicts(verdicts: list[Row]) -> list[str]:
    sentences = []
    for kind, name in _FILE_NAMES.items():
        counts = Counter(_describe_verdict(v) for v in verdicts if v["kind"] == kind)
        if counts:
            found = ", ".join(f"{count} {what}" for what, count in sorted(counts.items()))
            sentences.append(f"{name.capitalize()}: {found}.")
    return sentences


def _describe_verdict(verdict: Row) -> str:
    if verdict["model"] is None:
        return "not scored yet"
    width_mm = labels.width_mm(verdict["label"])
    label = verdict["label"] if width_mm is None else f"estimated at {width_mm:g} mm"
    return f"{label}{' (but unlike the training data)' if verdict['unfamiliar'] else ''}"


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
