"""A gauge's width over time."""

import altair as alt
import numpy as np
import pandas as pd

from fissura.cracks.evidence import Gauge
from fissura.cracks.limits import Limit
from fissura.cracks.traces import traces
from fissura.trends.series import DAY_S, Series

_READ, _CORRECTED = "As read", "Without weather and season"
_LINES = {_READ: "#9db4cc", _CORRECTED: "#2f6fb2"}
_THRESHOLDS = {"limit": "#d1362c", "warning": "#b97800"}


def width_chart(gauge: Gauge, limit: Limit | None) -> alt.LayerChart:
    """Without a width at installation, this shows movement, and no limit."""
    drawn = traces(gauge, limit)
    days = np.ptp(gauge.followed.series["time_s"]) / DAY_S
    dates = "%b %Y" if days > 300 else "%d %b %Y" if days > 10 else "%d %b %Y %H:%M"
    x = alt.X(
        "time:T",
        title=f"Gauge {gauge.sensor}, UTC",
        scale=alt.Scale(type="utc"),
        axis=alt.Axis(format=dates, tickCount=8),
    )
    y = alt.Y("mm:Q", title=drawn.title, scale=alt.Scale(zero=False, padding=16))
    points = [_frame(drawn.read, _READ), _frame(drawn.corrected, _CORRECTED)]
    layers = [
        alt.Chart(pd.concat(points))
        .mark_line(strokeWidth=1.3, point=drawn.few)
        .encode(
            x,
            y,
            alt.Color(
                "line:N",
                scale=alt.Scale(domain=list(_LINES), range=list(_LINES.values())),
                legend=alt.Legend(title=None, orient="top", labelLimit=0),
            ),
            tooltip=[
                alt.Tooltip("utcyearmonthdatehoursminutes(time):T", title="UTC"),
                alt.Tooltip("mm:Q", title=drawn.title, format=".3f"),
            ],
        )
    ]
    if drawn.forecast:
        ahead, color = alt.Chart(_frame(drawn.forecast, _CORRECTED)), _LINES[_CORRECTED]
        low = alt.Y("low:Q", title=drawn.title)
        layers.append(ahead.mark_area(color=color, opacity=0.2).encode(x, low, y2="high:Q"))
        layers.append(ahead.mark_line(color=color, strokeDash=[2, 3]).encode(x, y))
    for name, mm in drawn.thresholds_mm.items():
        level, color = alt.Chart(pd.DataFrame({"mm": [mm]})).encode(y), _THRESHOLDS[name]
        label = f"{name} {mm:.3g} mm"
        layers.append(level.mark_rule(color=color, strokeDash=[6, 4]))
        layers.append(level.mark_text(text=label, color=color, align="left", x="width", dx=6))
    return alt.LayerChart(layer=layers, height=300)


def _frame(series: Series, line: str) -> pd.DataFrame:
    return pd.DataFrame(series).assign(time=series["time_s"] * 1000, line=line)
