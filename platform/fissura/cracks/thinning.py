"""A panel over some span of time, with no more points than a chart can show."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fissura.cracks.panels import Panel
from fissura.trends.series import DAY_S, Array, Rows, Series, length, take

FEW_POINTS = 100  # Up to here, each is worth a dot.

_BUCKETS = 700
_LINES = ("read", "corrected")


class Span(NamedTuple):
    start_s: float
    end_s: float


def whole_span(panels: Sequence[Panel], forecast: bool = True) -> Span:
    """From the first point to the last. A calibration may be years older, and does not count."""
    marks = [mark for panel in panels for mark in panel.marks]
    times_s = [mark.time_s for mark in marks if mark.kind != "event"] + [
        time_s
        for panel in panels
        for name, series in panel.series.items()
        if forecast or name != "forecast"
        for time_s in series["time_s"][[0, -1]].tolist()
    ]
    start_s, end_s = min(times_s), max(times_s + [mark.time_s for mark in marks])
    margin_s = DAY_S * (start_s == end_s)
    return Span(start_s - margin_s, end_s + margin_s)


def thinned(panel: Panel, span: Span) -> Panel:
    """A NaN breaks a line at a silence. Lines run on to their first point beyond each end."""

    def line(series: Series) -> Series:
        first, end = np.searchsorted(series["time_s"], span)
        series = take(series, slice(max(first - 1, 0), end + 1))
        time_s, kept = series["time_s"], extremes(series["time_s"], series["mm"], span)
        stretch = np.cumsum(np.diff(time_s, prepend=time_s[0]) > panel.patience_s)[kept]
        breaks = np.flatnonzero(np.diff(stretch)) + 1
        return {
            "time_s": np.insert(time_s[kept], breaks, time_s[kept][breaks]),
            "mm": np.insert(series["mm"][kept], breaks, np.nan),
        }

    def cut(name: str, series: Series) -> Series:
        time_s = series["time_s"]
        if name in _LINES:
            return line(series)
        if name == "forecast":
            ends_s = np.unique(np.clip(span, time_s[0], time_s[-1]))
            ends_s = ends_s if len(ends_s) > 1 else ends_s[:0]
            return {key: np.interp(ends_s, time_s, values) for key, values in series.items()}
        return take(series, (time_s >= span.start_s) & (time_s <= span.end_s))

    series = {name: cut(name, one) for name, one in panel.series.items()}
    return panel._replace(
        series={name: one for name, one in series.items() if length(one)},
        marks=[mark for mark in panel.marks if span.start_s <= mark.time_s <= span.end_s],
        temperature=panel.temperature and line(panel.temperature),
    )


def extremes(time_s: Array, values: Array, span: Span) -> Rows:
    """Both ends, and the lowest and highest reading of each slice of time, so no peak is lost."""
    edges = np.unique([0, *np.searchsorted(time_s, np.linspace(*span, _BUCKETS + 1)), len(values)])
    kept = {0, len(values) - 1}
    for start, end in pairwise(edges.tolist()):
        kept |= {start + values[start:end].argmin(), start + values[start:end].argmax()}
    return np.array(sorted(kept))
