"""What there is to draw of a gauge, for any kind of chart."""

from typing import NamedTuple

import numpy as np

from fissura.cracks.evidence import Gauge
from fissura.cracks.limits import Limit
from fissura.trends.series import YEAR_S, Array, Rows, Series, empty, joined, length, take

_BUCKETS = 1000
_FEW_READINGS = 100


class Traces(NamedTuple):
    """Widths or, without a width at installation, movement. A NaN breaks a line at a silence.

    `forecast` carries the corrected series on, and has a `low` and a `high` too.
    """

    title: str
    few: bool
    read: Series
    corrected: Series
    forecast: Series | None
    thresholds_mm: dict[str, float]


def traces(gauge: Gauge, limit: Limit | None) -> Traces:
    """The gauge must have been followed from its start."""
    followed = gauge.followed
    installed_mm, growth = followed.datum.installed_mm, followed.now.fold.growth
    read = followed.now.sound if length(followed.now.sound) else followed.series
    if (repaired_s := followed.datum.repaired_s) is not None:
        read = joined(
            [take(followed.series, followed.series["time_s"] < repaired_s), followed.now.sound]
        )
    days = followed.daily()
    corrected = take(
        {"time_s": days["time_s"], "mm": days["corrected_mm"]}, np.isfinite(days["corrected_mm"])
    )

    def line(series: Series) -> Series:
        if not length(series):
            return empty()
        time_s, kept = series["time_s"], extremes(series["time_s"], series["mm"])
        stretch = np.cumsum(np.diff(time_s, prepend=time_s[0]) > followed.now.patience_s)[kept]
        breaks = np.flatnonzero(np.diff(stretch)) + 1
        return {
            "time_s": np.insert(time_s[kept], breaks, time_s[kept][breaks]),
            "mm": np.insert(series["mm"][kept] + (installed_mm or 0), breaks, np.nan),
        }

    forecast = None
    if growth.state == "growing" and growth.rate and length(corrected):
        years = np.array([0, min(np.ptp(corrected["time_s"]) / 3 / YEAR_S, 5)])
        now_mm = np.median(
            corrected["mm"][corrected["time_s"] >= corrected["time_s"][-1] - YEAR_S / 52]
        )
        rates = dict(zip(("mm", "low", "high"), growth.rate, strict=True))
        forecast = {
            name: now_mm + (installed_mm or 0) + rate * years for name, rate in rates.items()
        }
        forecast["time_s"] = corrected["time_s"][-1] + years * YEAR_S
    named = zip(("limit", "warning"), limit.thresholds_mm if limit else (), strict=False)
    return Traces(
        "Movement (mm)" if installed_mm is None else "Width (mm)",
        length(read) < _FEW_READINGS,
        line(read),
        line(corrected),
        forecast,
        {} if installed_mm is None else dict(named),
    )


def extremes(time_s: Array, values: Array) -> Rows:
    """Both ends, and the lowest and highest reading of each slice of time, so no peak is lost."""
    edges = np.linspace(time_s[0], time_s[-1], _BUCKETS, endpoint=False)
    starts = np.unique(np.searchsorted(time_s, edges))
    kept = {0, len(values) - 1}
    for start, bucket in zip(starts, np.split(values, starts[1:]), strict=True):
        kept |= {start + bucket.argmin(), start + bucket.argmax()}
    return np.array(sorted(kept))
