"""A crack's panels as Vega-Lite charts."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from fissura.cracks.panels import MARKS, SERIES, Panel
from fissura.cracks.thinning import FEW_POINTS, Span
from fissura.lengths import Unit
from fissura.trends.series import DAY_S, Series, length, moment
from fissura_dashboard import markup

Spec = dict[str, Any]

# A colour that shows on white and on black, a sign for the legend, and the mark.
_LOOKS: dict[str, tuple[str, str, Spec]] = {
    "read": ("#8ea6c0", "─", {"type": "line", "strokeWidth": 0.8}),
    "corrected": ("#2478d4", "━", {"type": "line", "strokeWidth": 2.2}),
    "forecast": ("#2478d4", "┅", {"type": "line", "strokeDash": [3, 3]}),
    "photos": ("#a35bd6", "■", {"type": "point", "shape": "square", "filled": True}),
    "taps": ("#109c88", "△", {"type": "point", "shape": "triangle-up"}),
}
_MARKS = {
    "event": ("#8a919c", "◆"),
    "alarm": ("#e0483c", "▼"),
    "fault": ("#8a919c", "✕"),
    "photos": ("#a35bd6", "□"),
    "taps": ("#109c88", "▵"),
}
_THRESHOLDS = {"limit": ("#e0483c", [7, 4]), "warning": ("#c98500", [2, 3])}
_WARMTH = "#d9823b"
_LEAST_RANGE_MM = 0.02
_TIME_TIP = {"field": "time", "type": "temporal", "title": "UTC", "format": "%Y-%m-%d %H:%M"}
_TIME_TIP |= {"formatType": "utc"}


def legend(panel: Panel) -> Markup:
    entries = [(*_LOOKS[name][:2], SERIES[name]) for name in panel.series]
    entries += [(*_MARKS[n], MARKS[n]) for n in MARKS if any(m.kind == n for m in panel.marks)]
    entry = Markup('<span><i style="color:{}">{}</i> {}</span>')
    return markup.element("div", "legend", *(entry.format(*one) for one in entries))


def widths(panel: Panel, span: Span, unit: Unit, is_whole: bool) -> Spec:
    """Of a thinned panel. A close-up shows only the limits that are near, to show the readings."""
    every = [one[n] for one in panel.series.values() for n in ("mm", "low", "high") if n in one]
    values = np.concatenate(every or [np.zeros(1)])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    reach = np.inf if is_whole else high - low
    limits = {n: mm for n, mm in panel.thresholds_mm.items() if low - reach <= mm <= high + reach}
    low, high = min([low, *limits.values()]), max([high, *limits.values()])
    margin = max(high - low, _LEAST_RANGE_MM) * 0.14
    title = f"{panel.quantity} ({unit.name})"
    x, y = _x(span), _y(title, (low - margin) / unit.mm, (high + margin) / unit.mm)
    layers = [_brush(x, span)]
    for name, series in panel.series.items():
        layers += _series(name, series, x, y, f".{unit.decimals + 1}f")
    for name, mm in limits.items():
        color, dashes = _THRESHOLDS[name]
        level = {"data": {"values": [{"mm": mm / unit.mm}]}, "encoding": {"y": y}}
        words = {
            "text": f"{name.capitalize()} {unit.length(mm)}",
            "align": "left",
            "x": 6,
            "dy": -8,
        }
        layers.append(level | {"mark": {"type": "rule", "color": color, "strokeDash": dashes}})
        layers.append(level | {"mark": {"type": "text", "color": color, "fontSize": 12, **words}})
    for kind, (color, sign) in _MARKS.items():
        own = [m for m in panel.marks if m.kind == kind]
        marks = [{"time": m.time_s * 1000, "what": unit.restate(m.text)} for m in own]
        tips = [_TIME_TIP, {"field": "what", "title": " "}]
        dated = {"data": {"values": marks}, "encoding": {"x": x, "tooltip": tips}}
        rule = {"type": "rule", "color": color, "opacity": 0.45, "strokeDash": [2, 2]}
        flag = {"type": "text", "text": sign, "color": color, "y": 7, "fontSize": 14}
        layers += [dated | {"mark": rule}, dated | {"mark": flag}] * bool(own)
    frames = {name: _frame(series, unit.mm) for name, series in panel.series.items()}
    return _chart(layers, frames, 330 if panel.quantity != "Estimated width" else 190)


def temperatures(celsius: Series, span: Span) -> Spec:
    x = _x(span)
    y = _y("°C", np.nanmin(celsius["mm"]) - 1, np.nanmax(celsius["mm"]) + 1)
    y["axis"]["tickCount"] = 3
    line = {"type": "line", "color": _WARMTH, "strokeWidth": 0.8, "clip": True}
    line["point"] = length(celsius) < FEW_POINTS and {"color": _WARMTH, "clip": True}
    drawn = {"data": {"name": "celsius"}, "mark": line, "encoding": {"x": x, "y": y}}
    layers = [_brush(x, span), drawn, _tips("celsius", x, y, "Temperature", ".1f")]
    return _chart(layers, {"celsius": _frame(celsius, 1)}, 120)


def _series(name: str, series: Series, x: Spec, y: Spec, digits: str) -> list[Spec]:
    color, _, mark = _LOOKS[name]
    plain, data = {"color": color, "clip": True}, {"name": name}
    mark = mark | plain
    if mark["type"] == "point":
        mark |= {"size": 90, "opacity": 1, "clip": False}
    elif name == "read" and length(series) < FEW_POINTS:
        mark["point"] = plain
    layers = [{"data": data, "mark": mark, "encoding": {"x": x, "y": y}}]
    if "low" in series:
        band = {"type": "area", "opacity": 0.2} if name == "forecast" else {"type": "rule"}
        ends = {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}}
        layers.insert(0, {"data": data, "mark": band | plain, "encoding": ends})
    return [*layers, _tips(name, x, y, SERIES[name], digits)]


def _tips(name: str, x: Spec, y: Spec, title: str, digits: str) -> Spec:
    """A line has one tooltip for all its points, so each gets an unseen dot."""
    tips = [_TIME_TIP, {"field": "mm", "title": title, "format": digits}]
    mark = {"type": "circle", "size": 120, "opacity": 0, "aria": False, "clip": True}
    return {"data": {"name": name}, "mark": mark, "encoding": {"x": x, "y": y, "tooltip": tips}}


def _brush(x: Spec, span: Span) -> Spec:
    """It only shows what is being dragged over. `pages.js` does the zooming."""
    select = {"type": "interval", "encodings": ["x"], "translate": False, "zoom": False}
    select["mark"] = {"fill": "#2478d4", "fillOpacity": 0.2}
    return {
        "data": {"values": [{"time": span.start_s * 1000}]},
        "mark": {"type": "point", "opacity": 0, "aria": False},
        "encoding": {"x": x},
        "params": [{"name": "brush", "select": select}],
    }


def _x(span: Span) -> Spec:
    days = (span.end_s - span.start_s) / DAY_S
    dates = "%b %Y" if days > 300 else "%d %b %Y" if days > 10 else "%d %b %H:%M"
    return {
        "field": "time",
        "type": "temporal",
        "title": None,
        "scale": {"type": "utc", "domain": [_date(time_s) for time_s in span]},
        "axis": {"format": dates, "tickCount": 7, "labelOverlap": True, "labelFlush": True},
    }


def _date(time_s: float) -> Spec:
    """Streamlit's Vega takes a plain number here for a year."""
    parts = ("year", "month", "date", "hours", "minutes", "seconds")
    return dict(zip(parts, moment(time_s).timetuple(), strict=False)) | {"utc": True}


def _y(title: str, low: float, high: float) -> Spec:
    """Axes of one width keep the charts' dates above one another."""
    return {
        "field": "mm",
        "type": "quantitative",
        "title": title,
        "scale": {"domain": [float(low), float(high)], "nice": False, "zero": False},
        "axis": {"minExtent": 52, "maxExtent": 52, "tickCount": 6, "titlePadding": 4},
    }


def _frame(series: Series, mm: float) -> pd.DataFrame:
    lengths = {name: values / mm for name, values in series.items() if name != "time_s"}
    return pd.DataFrame({"time": series["time_s"] * 1000, **lengths})


def _chart(layers: list[Spec], frames: dict[str, pd.DataFrame], height: int) -> Spec:
    padding = {"left": 2, "right": 8, "top": 4, "bottom": 2}
    return {"layer": layers, "datasets": frames, "height": height, "padding": padding}
