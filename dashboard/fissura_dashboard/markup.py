"""HTML for the pages and the report. `Markup.format` and `join` escape all that is not markup.

Users' text is never given to Streamlit as Markdown.
"""

import base64
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from importlib.resources import files
from typing import Any

from markupsafe import Markup, escape

from fissura.cracks.statuses import STATUSES

Columns = Mapping[str, Callable[[Any], object]]  # By its heading, what makes each cell of a row.

# What is not known never looks fine, and each look has a sign beside its colour.
LOOKS = {
    "over_limit": ("critical", "■"),
    **dict.fromkeys(("growing", "step", "over_warning", "damage_found"), ("warning", "▲")),
    "forecast": ("warning", "▲"),
    "sensor_fault": ("unknown", "!"),
    "no_data": ("unknown", "∅"),
    "unjudged": ("unknown", "?"),
    "too_early": ("early", "…"),
    "closing": ("plain", "▼"),
    **dict.fromkeys(("stable", "no_damage"), ("fine", "✓")),
}


def asset(name: str) -> Markup:
    return Markup((files("fissura_dashboard") / "assets" / name).read_text("utf-8"))


def element(tag: str, look: str, *content: object) -> Markup:
    return Markup('<{0} class="{1}">{2}</{0}>').format(tag, look, joined(content))


def joined(parts: Iterable[object], between: str = " ") -> Markup:
    """Without the parts that are None or empty."""
    return Markup(between).join(escape(part) for part in parts if part is not None and part != "")


def badge(status: str, title: str | None = None) -> Markup:
    """Of a crack's status, or of a kind of alert with its `title`."""
    look, sign = LOOKS.get(status, ("warning", "▲"))
    return element("span", f"badge {look}", sign, title or STATUSES[status])


def quiet(*content: object) -> Markup:
    return element("div", "quiet", *content)


def tags(simulated: bool, confirmed: bool = True) -> Markup:
    words = ["simulated"] * bool(simulated) + ["waiting to be confirmed"] * (not confirmed)
    return joined(element("span", "tag", word) for word in words)


def crack_name(crack: str) -> str:
    return crack or "Not tied to a crack"


def day(time: datetime | str | None) -> Markup:
    return element("span", "whole", str(time or "")[:10])


def minute(time: datetime | str | None) -> Markup:
    return element("span", "whole", str(time or "")[:16].replace("T", " "))


def table(columns: Columns, rows: Iterable[Any], look: str = "") -> Markup:
    head = joined(element("th", "", heading) for heading in columns)
    body = (
        element("tr", "", *(element("td", "", cell(row)) for cell in columns.values()))
        for row in rows
    )
    parts = element("thead", "", element("tr", "", head)), element("tbody", "", *body)
    return element("div", "scrolls", element("table", f"rows {look}", *parts))


def facts(stated: Mapping[str, object]) -> Markup:
    pairs = (
        element("div", "", element("dt", "", name), element("dd", "", value))
        for name, value in stated.items()
        if value is not None
    )
    return element("dl", "facts", *pairs)


def image(data: bytes, kind: str, words: str, look: str = "") -> Markup:
    source = _embedded(data, f"image/{kind}")
    return Markup('<img class="{}" src="{}" alt="{}">').format(look, source, words)


def sound(wav: bytes) -> Markup:
    return Markup('<audio controls src="{}"></audio>').format(_embedded(wav, "audio/wav"))


def _embedded(data: bytes, kind: str) -> str:
    """A file of its own would have an address that needs no sign-in."""
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
