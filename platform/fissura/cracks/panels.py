"""What there is to draw of a crack, for any kind of chart."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from fissura.cracks.evidence import Crack, Gauge
from fissura.cracks.limits import Limit
from fissura.store.tables import Row
from fissura.trends.days import BELIEVABLE_C
from fissura.trends.following import Followed
from fissura.trends.series import TEMPERATURE, YEAR_S, Series, column, joined, length, take

# Each kind of series, as a legend names it.
SERIES = {
    "read": "Gauge, as read",
    "corrected": "Without weather and season",
    "forecast": "Forecast, with its range",
    "photos": "Measured in a photo",
    "taps": "Estimated from taps",
}
MARKS = {
    "event": "Event",
    "alarm": "Alarm",
    "fault": "Sensor fault or silence",
    "photos": "Photo without a width",
    "taps": "Taps without a width",
}
EVENTS = {
    "rezero": "Re-zero",
    "calibration": "New calibration",
    "replaced": "Sensor replaced",
    "repair": "Repair",
    "step": "Real step",
}
_DWARFS = 3


class Mark(NamedTuple):
    """Something dated that has no width. Its kind is one of `MARKS`."""

    time_s: float
    kind: str
    text: str


class Panel(NamedTuple):
    """One chart. `series` are named as in `SERIES`, and some have a `low` and a `high`.

    `temperature` has its °C as `mm`. A line is broken where it is silent for over `patience_s`.
    """

    source: str
    quantity: str
    series: dict[str, Series]
    thresholds_mm: dict[str, float]
    marks: list[Mark]
    temperature: Series | None = None
    patience_s: float = np.inf


def panels(crack: Crack) -> list[Panel]:
    """One for each gauge. Photos and taps join the first that shows widths, else have their own."""
    found = [gauge_panel(g, crack.limit) for g in crack.gauges if length(g.followed.series)]
    photos = _points(
        (row["time"] or row["measured_at"], mm, mm - doubt_mm, mm + doubt_mm)
        for row in crack.photo_widths
        for mm, doubt_mm in [(row["width_mm"], row["uncertainty_mm"])]
    )
    estimated = [v for v in crack.verdicts if v.get("estimated_width_mm") is not None]
    taps = _points(
        (_when(v), v["estimated_width_mm"], v["estimated_low_mm"], v["estimated_high_mm"])
        for v in estimated
    )
    widths = next((panel for panel in found if panel.quantity == "Width"), None)
    if length(photos):
        if widths is None:
            found.append(widths := Panel("Photos", "Width", {}, _thresholds(crack.limit), []))
        widths.series["photos"] = photos
    if length(taps):
        # An estimate of millimetres would flatten a line of tenths.
        measured_mm = max(one["mm"].max() for one in widths.series.values()) if widths else 0
        if widths is None or taps["high"].max() > _DWARFS * measured_mm:
            found.append(widths := Panel("Taps", "Estimated width", {}, {}, []))
        widths.series["taps"] = taps
    drawn = {row["sha256"] for row in (*crack.photo_widths, *estimated)}
    for verdict in (v for v in crack.verdicts if found and v["sha256"] not in drawn):
        text = f"{verdict['kind'].capitalize()}: {verdict['label'] or 'not scored yet'}"
        found[0].marks.append(Mark(_when(verdict).timestamp(), f"{verdict['kind']}s", text))
    return found


def gauge_panel(gauge: Gauge, limit: Limit | None) -> Panel:
    """Widths or, without a width at installation, movement. It was followed from its start."""
    followed = gauge.followed
    installed_mm = followed.datum.installed_mm
    read = followed.now.sound if length(followed.now.sound) else followed.series
    if (repaired_s := followed.datum.repaired_s) is not None:
        before = take(followed.series, followed.series["time_s"] < repaired_s)
        read = joined([before, followed.now.sound])
    days = followed.daily()
    series = {
        name: take({"time_s": time_s, "mm": mm + (installed_mm or 0)}, np.isfinite(mm))
        for name, time_s, mm in (
            ("read", read["time_s"], read["mm"]),
            ("corrected", days["time_s"], days["corrected_mm"]),
        )
    }
    thresholds_mm = {} if installed_mm is None else _thresholds(limit)
    if forecast := _forecast(followed, series, thresholds_mm.get("limit", 0)):
        series["forecast"] = forecast
    celsius = column(followed.series, TEMPERATURE)
    believable = (celsius >= BELIEVABLE_C[0]) & (celsius <= BELIEVABLE_C[1])
    warmth = take({"time_s": followed.series["time_s"], "mm": celsius}, believable)
    marks = [Mark(event.time_s, "event", EVENTS[event.kind]) for event in followed.setup.events]
    marks += [
        Mark(
            alarm.time_s,
            "fault" if alarm.kind == "sensor_fault" else "alarm",
            f"{alarm.kind.replace('_', ' ').capitalize()}: {alarm.reason}",
        )
        for alarm in followed.now.fold.alarms
    ]
    return Panel(
        f"Gauge {gauge.sensor}",
        "Movement" if installed_mm is None else "Width",
        {name: one for name, one in series.items() if length(one)},
        thresholds_mm,
        marks,
        warmth if length(warmth) else None,
        followed.now.patience_s,
    )


def _forecast(followed: Followed, series: dict[str, Series], limit_mm: float) -> Series | None:
    """The corrected series carried on, towards the limit but no further than it reaches back.

    Its range is the rate's interval, plus what the weather added to the last year's readings.
    """
    growth, read = followed.now.fold.growth, series["read"]
    time_s, corrected_mm = series["corrected"]["time_s"], series["corrected"]["mm"]
    if growth.state != "growing" or not growth.rate or not len(time_s):
        return None
    now_mm = np.median(corrected_mm[time_s >= time_s[-1] - YEAR_S / 52])
    past_years, rate = np.ptp(time_s) / YEAR_S, max(growth.rate.mm_per_year, 1e-9)
    years = np.array([0, min(np.clip((limit_mm - now_mm) / rate, past_years / 3, past_years), 5)])
    read = take(read, read["time_s"] >= max(time_s[-1] - YEAR_S, time_s[0]))
    weather_mm = read["mm"] - np.interp(read["time_s"], time_s, corrected_mm)
    below_mm, above_mm = np.quantile(np.append(weather_mm, 0), [0.01, 0.99])
    return {
        "time_s": time_s[-1] + years * YEAR_S,
        "mm": now_mm + rate * years,
        "low": now_mm + min(below_mm, 0) + growth.rate.low * years,
        "high": now_mm + max(above_mm, 0) + growth.rate.high * years,
    }


def _thresholds(limit: Limit | None) -> dict[str, float]:
    return dict(zip(("limit", "warning"), limit.thresholds_mm if limit else (), strict=False))


def _points(rows: Iterable[tuple[datetime, float, float, float]]) -> Series:
    values = np.array(sorted((time.timestamp(), *mm) for time, *mm in rows)).reshape(-1, 4)
    return dict(zip(("time_s", "mm", "low", "high"), values.T, strict=True))


def _when(verdict: Row) -> datetime:
    when: datetime = verdict["time"] or verdict["recorded_at"]
    return when
