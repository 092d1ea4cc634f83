"""HTML for the pages. Users' text is escaped here, and never given to Streamlit as Markdown."""

from collections.abc import Iterable, Sequence
from html import escape
from urllib.parse import urlencode

from fissura.cracks.statuses import STATUSES

STYLE = """<style>
.block-container { max-width: 1250px; padding-top: 2rem; }
table.fissura { width: 100%; border-collapse: collapse; }
.fissura th { text-align: left; font-weight: 600; font-size: .85rem; opacity: .7;
              white-space: nowrap; }
.fissura th, .fissura td { padding: .55rem .7rem; border-bottom: 1px solid #8883; }
.fissura td { vertical-align: top; overflow-wrap: break-word; }
.stHtml a { font-weight: 600; color: #3579c4; }
.quiet { opacity: .7; font-size: .875rem; }
.badge { padding: .15rem .6rem; border-radius: 1rem; white-space: nowrap; font-size: .875rem;
         font-weight: 600; }
.critical { background: #b3261e; color: #fff; }
.warning { background: #f5b942; color: #241a00; }
.unknown { border: 1.5px dashed #888; }
.fine { background: #2e7d3230; }
.tag { border: 1px solid #8886; border-radius: .25rem; padding: 0 .35rem; font-size: .75rem;
       font-weight: 400; white-space: nowrap; vertical-align: middle; }
</style>"""

_LOOKS = {
    "critical": ("■", ("over_limit",)),
    "warning": ("▲", ("growing", "step", "over_warning", "damage_found")),
    "fine": ("✓", ("closing", "stable", "no_damage")),
}


def badge(status: str) -> str:
    """A sign and words beside the colour. What is not known never looks fine."""
    looks = ((look, sign) for look, (sign, statuses) in _LOOKS.items() if status in statuses)
    look, sign = next(looks, ("unknown", "?"))
    return f'<span class="badge {look}">{sign} {STATUSES[status]}</span>'


def link(structure: str) -> str:
    return f'<a href="?{escape(urlencode({"structure": structure}))}">{escape(structure)}</a>'


def quiet(text: str) -> str:
    return f'<div class="quiet">{escape(text)}</div>'


def tags(simulated: bool, confirmed: bool) -> str:
    words = ["simulated"] * simulated + ["waiting to be confirmed"] * (not confirmed)
    return "".join(f' <span class="tag">{word}</span>' for word in words)


def crack_name(crack: str) -> str:
    return escape(crack or "Not tied to a crack")


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are HTML."""
    head = "".join(f"<th>{header}</th>" for header in headers)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<table class="fissura"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
