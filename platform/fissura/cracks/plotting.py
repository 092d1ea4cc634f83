"""A picture of each gauge: as read, corrected, with its limits, alarms and forecast."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fissura.cracks.evidence import Gauge
from fissura.cracks.limits import Limit
from fissura.cracks.traces import traces
from fissura.errors import FissuraError
from fissura.trends.series import DAY_S, Array

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_GAUGES = 24
_RAW, _CORRECTED, _LIMIT, _WARNING = "#b4c3d3", "#174a7e", "#c62f25", "#b97800"
_ALARMS = {
    "growing": ("^", _LIMIT),
    "closing": ("v", "#2e7d32"),
    "step": ("D", _WARNING),
    "sensor_fault": ("X", "#666666"),
}


def plot_gauges(
    gauges: Sequence[Gauge], limit: Limit | None, reasons: Sequence[str], path: Path
) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise FissuraError(f"{path}: the name must end in one of {', '.join(_SUFFIXES)}.")
    if len(gauges) > _MOST_GAUGES:
        raise FissuraError(f"A plot holds {_MOST_GAUGES} gauges. Pick some with --value.")
    with rc_context({"text.parse_math": False, "font.size": 9}):  # A $ in a name is no formula.
        figure = Figure((11, 3.8 * len(gauges)), dpi=130, layout="constrained")
        for place, (gauge, why) in enumerate(zip(gauges, reasons, strict=True), 1):
            axes = figure.add_subplot(len(gauges), 1, place)
            axes.set_title(textwrap.fill(f"{gauge.sensor}: {why}", 135), loc="left", fontsize=9.5)
            _draw(axes, gauge, limit)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)


def _draw(axes: Axes, gauge: Gauge, limit: Limit | None) -> None:
    drawn = traces(gauge, limit)
    dots: dict[str, Any] = {"marker": "o", "markersize": 4} if drawn.few else {}
    axes.plot(
        _days(drawn.read["time_s"]), drawn.read["mm"], color=_RAW, lw=0.7, label="as read", **dots
    )
    corrected = _days(drawn.corrected["time_s"]), drawn.corrected["mm"]
    axes.plot(*corrected, color=_CORRECTED, lw=1.4, label="without weather and season", **dots)
    if ahead := drawn.forecast:
        days = _days(ahead["time_s"])
        axes.fill_between(days, ahead["low"], ahead["high"], color=_CORRECTED, alpha=0.15, lw=0)
        axes.plot(
            days, ahead["mm"], color=_CORRECTED, lw=1.2, ls=":", label="forecast, with its range"
        )
    for name, mm in drawn.thresholds_mm.items():
        color = _LIMIT if name == "limit" else _WARNING
        axes.axhline(
            mm, color=color, lw=1, ls="--" if name == "limit" else "-.", label=f"{name} {mm:.3g} mm"
        )

    top = axes.get_xaxis_transform()
    for kind, (marker, color) in _ALARMS.items():
        days = _days(np.array([a.time_s for a in gauge.followed.now.fold.alarms if a.kind == kind]))
        if len(days):
            label = f"alarm: {kind.replace('_', ' ')}"
            axes.plot(
                days, np.full(len(days), 0.96), marker, color=color, transform=top, label=label
            )
            axes.vlines(days, 0, 0.96, color=color, lw=0.5, alpha=0.5, transform=top)
    for event in gauge.followed.setup.events:
        if np.isfinite(event.time_s):
            axes.axvline(event.time_s / DAY_S, color="#444444", lw=0.6, ls=":")
            axes.text(
                event.time_s / DAY_S,
                0.02,
                f" {event.kind}",
                transform=top,
                rotation=90,
                va="bottom",
            )

    locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_ylabel(drawn.title)
    axes.margins(x=0.01, y=0.12)
    axes.grid(color="#e6e6e6", lw=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _days(time_s: Array) -> Array:
    """Matplotlib counts days from 1970."""
    return time_s / DAY_S
