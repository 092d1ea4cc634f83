"""A crack's width, growth and alerts, from one gauge."""

from datetime import datetime

import numpy as np

from fissura.cracks import sparklines, wording
from fissura.cracks.evidence import Gauge
from fissura.cracks.limits import Limit
from fissura.cracks.statuses import urgency
from fissura.store.tables import Row
from fissura.trends.following import Followed
from fissura.trends.growth import FORECAST_YEARS, Forecast
from fissura.trends.series import DAY_S, moment
from fissura.trends.spells import HOLD_DAYS

# After so many days of readings a step is long over. It still ranks its crack until explained.
_STEP_ALERT_DAYS = 90


def assess_gauge(gauge: Gauge, limit: Limit | None) -> Row:
    """Figures of the assessments table."""
    followed, now = gauge.followed, gauge.followed.now
    if now.last_s is None:
        return {"status": "no_data", "sensor": gauge.sensor, "reasons": _why_no_data(gauge)}
    growth, fault, steps = now.fold.growth, now.fold.health.fault, followed.unexplained_steps
    recent_s = [s.time_s for s in steps if now.last_s - s.time_s <= _STEP_ALERT_DAYS * DAY_S]
    moving = now.fold.watch.moving
    since_s: dict[str, float | None] = {
        "over_limit": followed.over_since_s(limit.critical_mm if limit else None),
        "over_warning": followed.over_since_s(limit.warning_mm if limit else None),
        "step": min(recent_s, default=None),
        "sensor_fault": fault.time_s if fault else None,
    }
    if moving:
        since_s[moving.kind] = moving.time_s
    forecast = Forecast(None, None, None)
    if limit and followed.datum.installed_mm is not None and since_s["over_limit"] is None:
        forecast = growth.reaches(limit.critical_mm - followed.datum.installed_mm)

    rate = wording.rate(growth.state, *growth.rate) if growth.rate else wording.TOO_EARLY
    reasons = [f"{_describe_width(followed, limit)}; {rate}{_describe_forecast(forecast, limit)}."]
    if steps:
        more = f", and {len(steps) - 1} time(s) before" if steps[1:] else ""
        reasons.append(f"It {steps[-1].reason}{more}: real, or a re-zero?")
    if fault:
        reasons.append(f"Sensor fault: {fault.reason}.")
    open_kinds = [kind for kind, time_s in since_s.items() if time_s is not None]
    return {
        "status": min([growth.state, *open_kinds, *["step"] * bool(steps)], key=urgency),
        "reasons": " ".join(reasons),
        "sensor": gauge.sensor,
        "last_seen": moment(now.last_s),
        "movement_mm": now.movement_mm,
        "width_mm": followed.width_mm,
        "trend": growth.state,
        **dict(zip(("rate_mm_per_year", "rate_low", "rate_high"), growth.rate or (), strict=False)),
        "reaches_limit": _time(forecast.expected_s),
        "reaches_limit_earliest": _time(forecast.earliest_s),
        "reaches_limit_latest": _time(forecast.latest_s),
        **{f"{kind}_since": _time(time_s) for kind, time_s in since_s.items()},
        "sparkline": _sparkline(followed),
        "peak_width_mm": followed.peak_width_mm,
        "last_step": _time(max(recent_s, default=None)),
        "no_data_since": moment(now.last_s + now.patience_s),
    }


def _sparkline(followed: Followed) -> bytes | None:
    """The fold's own sample of days, and the latest reading."""
    now, days = followed.now, followed.now.fold.watch.days
    if now.last_s is None or now.movement_mm is None:
        return None
    mm = np.append(days["mm"], now.movement_mm) + (followed.datum.installed_mm or 0)
    return sparklines.encode(np.append(days["time_s"], now.last_s), mm)


def _why_no_data(gauge: Gauge) -> str:
    if repaired_s := gauge.followed.datum.repaired_s:
        return f"No readings since the repair on {moment(repaired_s):%Y-%m-%d}."
    if gauge.has_readings:
        return f"{gauge.sensor} reads digits, and has no calibration for their dates."
    return f"No readings from {gauge.sensor} yet."


def _describe_width(followed: Followed, limit: Limit | None) -> str:
    width_mm, movement_mm = followed.width_mm, followed.now.movement_mm
    if movement_mm is None:
        return "No reading can be believed"
    if width_mm is None:
        return f"Moved {movement_mm:+z.2f} mm; no width at installation, so no limit applies"
    if limit is None:
        return f"{width_mm:z.2f} mm, no limit set"
    passed = [mm for mm in limit.thresholds_mm if followed.over_since_s(mm) is not None]
    threshold_mm = max(passed) if passed else min(limit.thresholds_mm)
    digits = wording.digits(width_mm, threshold_mm)
    named = wording.threshold(limit, threshold_mm, digits)
    if width_mm > threshold_mm:
        place = f"over {named}" if passed else f"one reading over {named}"
    elif passed:
        place = f"but over {named} within the last {HOLD_DAYS} days of readings"
    else:
        place = f"within {named}"
    return f"{width_mm:z.{digits}f} mm, {place}"


def _describe_forecast(forecast: Forecast, limit: Limit | None) -> str:
    if limit is None or forecast.earliest_s is None:
        return ""
    expected, earliest, latest = (
        f"over {FORECAST_YEARS} years on" if s is None else f"{moment(s):%Y-%m-%d}"
        for s in forecast
    )
    return f"; reaches {limit.critical_mm:.3g} mm about {expected} ({earliest} to {latest})"


def _time(time_s: float | None) -> datetime | None:
    return None if time_s is None else moment(time_s)
