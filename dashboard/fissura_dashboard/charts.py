"""A gauge's width over time."""

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fissura.cracks.evidence import DAY_S, Gauge

_BUCKETS = 1000
_FEW_READINGS = 100
_LINE, _LIMIT = "#2f6fb2", "#d1362c"


def width_chart(gauge: Gauge, limit_mm: float | None) -> alt.LayerChart:
    """Without a width at installation, this shows movement, and no limit."""
    width_mm = gauge.width_mm
    values = gauge.movement_mm if width_mm is None else width_mm
    title = "Movement (mm)" if width_mm is None else "Width (mm)"
    # The line breaks where the gauge was silent.
    stretch = np.cumsum(np.diff(gauge.time_s, prepend=gauge.time_s[0]) > gauge.patience_s)
    kept = extremes(gauge.time_s, values)
    points = {"time": gauge.time_s[kept] * 1000, "mm": values[kept], "stretch": stretch[kept]}
    days = (gauge.time_s[-1] - gauge.time_s[0]) / DAY_S
    dates = "%b %Y" if days > 300 else "%d %b %Y" if days > 10 else "%d %b %Y %H:%M"
    line = (
        alt.Chart(pd.DataFrame(points))
        .mark_line(color=_LINE, strokeWidth=1.2, point=len(kept) < _FEW_READINGS)
        .encode(
            alt.X(
                "time:T",
                title=f"Gauge {gauge.sensor}, UTC",
                scale=alt.Scale(type="utc"),
                axis=alt.Axis(format=dates, tickCount=8),
            ),
            alt.Y("mm:Q", title=title, scale=alt.Scale(zero=False, padding=16)),
            detail="stretch:N",
            tooltip=[
                alt.Tooltip("utcyearmonthdatehoursminutes(time):T", title="UTC"),
                alt.Tooltip("mm:Q", title=title, format=".3f"),
            ],
        )
    )
    layers = [line]
    if width_mm is not None and limit_mm is not None:
        limit = alt.Chart(pd.DataFrame({"mm": [limit_mm]})).encode(y="mm:Q")
        label = f"limit {limit_mm:g} mm"
        layers.append(limit.mark_rule(color=_LIMIT, strokeDash=[6, 4]))
        layers.append(limit.mark_text(text=label, color=_LIMIT, align="left", x="width", dx=6))
    return alt.LayerChart(layer=layers, height=280)


def extremes(time_s: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.intp]:
    """Both ends, and the lowest and highest reading of each slice of time, so no peak is lost."""
    edges = np.linspace(time_s[0], time_s[-1], _BUCKETS, endpoint=False)
    starts = np.unique(np.searchsorted(time_s, edges))
    kept = {0, len(values) - 1}
    for start, bucket in zip(starts, np.split(values, starts[1:]), strict=True):
        kept |= {start + bucket.argmin(), start + bucket.argmax()}
    return np.array(sorted(kept))
