"""The address holds all that decides a view, so every view has a link that can be shared."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from fissura.lengths import MM, UNITS, Unit
from fissura_dashboard import markup


def get(name: str) -> str:
    return st.query_params.get(name, "")


def unit() -> Unit:
    return UNITS.get(get("units"), MM)


def to(**parts: object) -> str:
    """Another view, in the same units. A part that is None is left out."""
    parts = {**parts, "units": parts.get("units", get("units") or None)}
    return "?" + urlencode({name: value for name, value in parts.items() if value is not None})


def here(**changes: object) -> str:
    """This view with some parts changed."""
    return to(**st.query_params.to_dict() | changes)


def narrowed(**changes: object) -> str:
    """As `here`, with every list back on its first page."""
    return here(**dict.fromkeys(_page_numbers()) | changes)


def link(text: object, href: str, look: str = "", current: bool = False) -> Markup:
    marked = Markup(' aria-current="true"' * current)
    return Markup('<a class="{}" href="{}"{}>{}</a>').format(look, href, marked, text)


def structure_link(row: Mapping[str, Any]) -> Markup:
    return link(row["structure"], to(structure=row["structure"]))


def crack_link(row: Mapping[str, Any]) -> Markup:
    if row["crack"] is None:
        return Markup()
    return link(markup.crack_name(row["crack"]), to(structure=row["structure"], crack=row["crack"]))


def bound(name: str, value: str | None) -> dict[str, Any]:
    """The arguments with which a widget shows `value`, and puts its own into the address."""
    key = f"address:{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def changed() -> None:
        parts = st.query_params.to_dict() | {name: st.session_state[key] or None}
        parts |= dict.fromkeys(_page_numbers())
        st.query_params.from_dict({n: part for n, part in parts.items() if part is not None})

    return {"key": key, "on_change": changed}


def _page_numbers() -> list[str]:
    return [name for name in st.query_params if name.endswith("_page")]
