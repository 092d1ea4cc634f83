"""Panels as a picture, for files and for print."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fissura.cracks.panels import MARKS, SERIES, Panel
from fissura.cracks.thinning import FEW_POINTS, thinned, whole_span
from fissura.errors import FissuraError
from fissura.lengths import MM, Unit
from fissura.trends.series import DAY_S, Series, length

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_GAUGES = 24
_CORRECTED = "#174a7e"
_SERIES: dict[str, dict[str, Any]] = {
    "read": {"color": "#a9bacc", "lw": 0.7},
    "corrected": {"color": _CORRECTED, "lw": 1.4},
    "forecast": {"color": _CORRECTED, "lw": 1.2, "ls": ":"},
    "photos": {"color": "#7a3fa8", "marker": "s", "ls": "none"},
    "taps": {"color": "#0b7a6b", "marker": "^", "ls": "none", "mfc": "white"},
}
_THRESHOLDS = {"limit": ("#c62f25", "--"), "warning": ("#b97800", "-.")}
_MARKS = {
    "alarm": ("v", "#c62f25"),
    "fault": ("x", "#777777"),
    "photos": ("s", "#777777"),
    "taps": ("^", "#777777"),
}


def plot_gauges(panels: Sequence[Panel], titles: Sequence[str], path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise FissuraError(f"{path}: the name must end in one of {', '.join(_SUFFIXES)}.")
    if len(panels) > _MOST_GAUGES:
        raise FissuraError(f"A plot holds {_MOST_GAUGES} gauges. Pick some with --value.")
    path.parent.mkdir(parents=True, exist_ok=True)
    plot(panels, titles, path, path.suffix[1:].lower())


def plot(
    panels: Sequence[Panel],
    titles: Sequence[str],
    file: Path | IO[bytes],
    kind: str,
    unit: Unit = MM,
    inches: tuple[float, float] = (11, 3.8),
) -> None:
    """`kind` is the file's format, and `inches` the size of each panel."""
    figure = Figure((inches[0], inches[1] * len(panels)), dpi=130, layout="constrained")
    for place, (panel, title) in enumerate(zip(panels, titles, strict=True), 1):
        axes = figure.add_subplot(len(panels), 1, place)
        # A $ in a name is no formula.
        axes.set_title(textwrap.fill(title, 135), loc="left", fontsize=9.5, parse_math=False)
        if panel.series:
            _draw(axes, thinned(panel, whole_span([panel])), unit)
    figure.savefig(file, format=kind)


def _draw(axes: Axes, panel: Panel, unit: Unit) -> None:
    for name, series in panel.series.items():
        _draw_series(axes, name, series, unit)
    for name, mm in panel.thresholds_mm.items():
        color, dashes = _THRESHOLDS[name]
        label = f"{name.capitalize()} {unit.length(mm)}"
        axes.axhline(mm / unit.mm, color=color, lw=1, ls=dashes, label=label)
    top = axes.get_xaxis_transform()
    for kind, (marker, color) in _MARKS.items():
        if days := [mark.time_s / DAY_S for mark in panel.marks if mark.kind == kind]:
            axes.plot(
                days, [0.96] * len(days), marker, color=color, transform=top, label=MARKS[kind]
            )
    for mark in (mark for mark in panel.marks if mark.kind in ("event", "alarm")):
        day, name = mark.time_s / DAY_S, f" {mark.text.partition(':')[0]}"
        axes.axvline(day, color="#666666", lw=0.6, ls=":")
        axes.text(day, 0.02, name, transform=top, rotation=90, va="bottom", ha="right", size=8)

    locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_ylabel(f"{panel.quantity} ({unit.name})", size=9)
    axes.tick_params(labelsize=9)
    axes.margins(x=0.02, y=0.12)
    axes.grid(color="#e6e6e6", lw=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)


def _draw_series(axes: Axes, name: str, series: Series, unit: Unit) -> None:
    days, style = series["time_s"] / DAY_S, _SERIES[name]  # Matplotlib counts days from 1970.
    dots: dict[str, Any] = {"marker": "o"} if name == "read" and length(series) < FEW_POINTS else {}
    axes.plot(days, series["mm"] / unit.mm, label=SERIES[name], ms=5, **dots | style)
    if "low" in series:
        low, high = np.divide([series["low"], series["high"]], unit.mm)
        if name == "forecast":
            axes.fill_between(days, low, high, color=style["color"], alpha=0.15, lw=0)
        else:
            axes.vlines(days, low, high, color=style["color"], lw=1)
