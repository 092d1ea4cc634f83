"""The span of time that a crack's charts show, which is a part of the address."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from markupsafe import Markup

from fissura.cracks.panels import Panel
from fissura.cracks.thinning import Span, whole_span
from fissura.trends.series import DAY_S, YEAR_S, moment
from fissura_dashboard import address, markup

# These end with the latest reading, and so follow a live gauge.
_LAST_S = {"year": YEAR_S, "month": 30 * DAY_S, "week": 7 * DAY_S, "day": DAY_S, "hour": 3600}
_SHORTEST_S = 600


def chosen_span(panels: Sequence[Panel]) -> Span | None:
    """None for all there is."""
    if last_s := _LAST_S.get(address.get("last")):
        end_s = whole_span(panels, forecast=False).end_s
        return Span(end_s - last_s, end_s)
    with suppress(ValueError):
        start_s, end_s = sorted(
            datetime.fromisoformat(address.get(end)).replace(tzinfo=UTC).timestamp()
            for end in ("from", "to")
        )
        return _inside(Span(start_s, max(end_s, start_s + _SHORTEST_S)), whole_span(panels))
    return None


def href(last: str | None = None, to: Span | None = None) -> str:
    start, end = [f"{moment(s):%Y-%m-%dT%H:%M:%S}" for s in to] if to else (None, None)
    return address.here(last=last, **{"from": start, "to": end})


def controls(span: Span, whole: Span) -> Markup:
    def moved(start: float, end: float) -> str:
        """By these shares of the span."""
        long_s = span.end_s - span.start_s
        to = Span(span.start_s + start * long_s, span.end_s + end * long_s)
        return href(to=_inside(to, whole))

    presets = [address.link("All", href(), current=span == whole)] + [
        address.link(name.capitalize(), href(name), current=name == address.get("last"))
        for name in _LAST_S
    ]
    moves = {"Earlier": (-0.5, -0.5), "Zoom in": (1 / 3, -1 / 3), "Zoom out": (-1, 1)}
    moves["Later"] = 0.5, 0.5
    steps = (address.link(name, moved(*shares)) for name, shares in moves.items())
    start, end = (markup.minute(moment(time_s)) for time_s in span)
    parts = [
        markup.element("span", "switch", *presets),
        markup.element("span", "switch", *steps),
        markup.quiet(start, "to", end, "UTC. Drag over a chart to zoom."),
    ]
    bar = Markup('<div class="bar" data-start="{}" data-end="{}">{}</div>')
    return bar.format(*span, markup.joined(parts))


def _inside(span: Span, whole: Span) -> Span | None:
    """Moved to where there is data. None if it is longer than all of that."""
    long_s = span.end_s - span.start_s
    if long_s >= whole.end_s - whole.start_s:
        return None
    start_s = min(max(span.start_s, whole.start_s), whole.end_s - long_s)
    return Span(start_s, start_s + long_s)
