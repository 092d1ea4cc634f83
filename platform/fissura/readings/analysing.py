"""All that Fissura can say of one logger file, with nothing stored."""

import math
from pathlib import Path
from typing import TypedDict

from fissura.cracks import limits
from fissura.cracks.evidence import Crack, Gauge
from fissura.cracks.gauge_trend import assess_gauge
from fissura.cracks.gauges import chains
from fissura.cracks.panels import gauge_panel
from fissura.cracks.register.cracks import checked_limits
from fissura.cracks.register.events import checked_event, read_events
from fissura.cracks.series_table import daily_series
from fissura.errors import FissuraError
from fissura.exporting import write_table
from fissura.readings.columns import Columns
from fissura.readings.layouts import open_logger_file
from fissura.readings.logger_files import LoggerFile, tidy
from fissura.sheets.files import File, list_source, source_of
from fissura.store.tables import EVENTS, Row
from fissura.store.writes import Reject
from fissura.trends.events import Event
from fissura.trends.following import Setup, follow
from fissura.trends.series import length, moment


class Raised(TypedDict):
    time: str
    kind: str
    reason: str


class Trend(TypedDict):
    """`state` is that of the growth. `status` also counts limits, steps and faults."""

    column: str
    sensor: str
    readings: int
    first: str
    last: str
    state: str
    status: str
    reasons: str
    rate_mm_per_year: float | None
    rate_low: float | None
    rate_high: float | None
    movement_mm: float | None
    width_mm: float | None
    limit_mm: float | None
    reaches_limit: str | None
    reaches_limit_earliest: str | None
    reaches_limit_latest: str | None
    alarms: list[Raised]
    missing: int
    notes: list[str]
    rejected: list[Reject]


def trend(
    file: File,
    *,
    columns: Columns | None = None,
    width_mm: float | None = None,
    limit_mm: float | None = None,
    material: str | None = None,
    exposure: str | None = None,
    standard: str | None = None,
    factor: float | None = None,
    events: File | None = None,
    plot: File | None = None,
    series: File | None = None,
) -> list[Trend]:
    """Each gauge's growth, alarms and forecast. `width_mm` is the width at the first reading.

    `factor` is in mm a digit. `plot` and `series` name a picture and a table to write.
    """
    columns, source = columns or Columns(), source_of(file)
    name = source.name
    stated = {"material": material, "exposure": exposure, "standard": standard}
    limit = limits.limit_for(
        checked_limits(stated | {"width_mm": width_mm, "limit_mm": limit_mm}), {}
    )
    if factor is not None:
        checked_event({"kind": "calibration", "factor": factor})
    logged = tidy(open_logger_file(source, columns), Path(name).stem, columns)
    if not logged.gauges:
        first = "".join(f" {r['path']}: {r['reason']}." for r in logged.rejected[:1])
        raise FissuraError(f"{name} holds no readings.{first}")
    raw = logged.series()
    if repeats := sum(g["readings"] for g in logged.gauges) - sum(map(length, raw.values())):
        logged.notes.append(
            f"{name}: {repeats:,} readings repeat a time, and the first one counts."
        )
    logged_events = _events(events, logged, columns) if events else []
    calibration = [Event(-math.inf, "calibration", factor=factor)] if factor else []

    gauges, results = [], []
    for about in logged.gauges:
        structure, sensor = about["structure"], about["sensor"]
        theirs = [row | {"sensor": row["sensor"] or sensor} for row in logged_events]
        chain = next((c for c in chains([sensor], [], theirs) if c.first == sensor), None)
        if chain is None:  # It replaced another, with which it is reported.
            continue
        own = chain.readings({name: s for (on, name), s in raw.items() if on == structure})
        setup = Setup([*calibration, *chain.events], width_mm, limit.thresholds_mm if limit else ())
        gauges.append(Gauge(sensor, follow(own, setup), has_readings=True))
        if not len(gauges[-1].followed.series["time_s"]):
            raise FissuraError(
                f"{name}: {about['column']} is in digits. "
                "Give its mm a digit with --factor, or its dated calibrations with --events."
            )
        shared = sum(other["column"] == about["column"] for other in logged.gauges) > 1
        results.append(_result(sensor if shared else about["column"], gauges[-1], limit, logged))
    if series:
        cracks = (Crack(Path(name).stem, gauge.sensor, gauges=[gauge]) for gauge in gauges)
        write_table(daily_series(cracks), Path(series))
    if plot:
        from fissura.cracks.plotting import plot_gauges  # Matplotlib is slow to load.

        titles = [f"{result['sensor']}: {result['reasons']}" for result in results]
        plot_gauges([gauge_panel(gauge, limit) for gauge in gauges], titles, Path(plot))
    return results


def _events(file: File, logged: LoggerFile, columns: Columns) -> list[Row]:
    """Those without a sensor are for every gauge of the file."""
    source = list_source(file)
    zone = logged.gauges[0]["zone"]
    listed, records = read_events(source, "any", lambda _: zone, columns.date_order)
    rows = listed.checked(records, checked_event)
    for reject in listed.rejected:
        raise FissuraError(f"{reject['path']}: {reject['reason']}")
    named = {row["sensor"] for row in rows if "sensor" in row}
    for sensor in sorted(named - {gauge["sensor"] for gauge in logged.gauges}):
        logged.notes.append(
            f"{source.name}: the events of {sensor} are not used, since it is not here."
        )
    return [dict.fromkeys(EVENTS.columns) | row | {"crack": ""} for row in rows]


def _result(column: str, gauge: Gauge, limit: limits.Limit | None, logged: LoggerFile) -> Trend:
    row, time_s = assess_gauge(gauge, limit), gauge.followed.series["time_s"]

    def when(name: str) -> str | None:
        return row[name].isoformat() if row.get(name) else None

    return Trend(
        column=column,
        sensor=gauge.sensor,
        readings=len(time_s),
        first=moment(time_s[0]).isoformat(),
        last=moment(time_s[-1]).isoformat(),
        state=row.get("trend", "too_early"),
        status=row["status"],
        reasons=row["reasons"],
        rate_mm_per_year=row.get("rate_mm_per_year"),
        rate_low=row.get("rate_low"),
        rate_high=row.get("rate_high"),
        movement_mm=row.get("movement_mm"),
        width_mm=row.get("width_mm"),
        limit_mm=limit.critical_mm if limit and row.get("width_mm") is not None else None,
        reaches_limit=when("reaches_limit"),
        reaches_limit_earliest=when("reaches_limit_earliest"),
        reaches_limit_latest=when("reaches_limit_latest"),
        alarms=[
            Raised(time=moment(alarm.time_s).isoformat(), kind=alarm.kind, reason=alarm.reason)
            for alarm in gauge.followed.now.fold.alarms
        ],
        missing=logged.missing,
        notes=logged.notes,
        rejected=logged.rejected,
    )
