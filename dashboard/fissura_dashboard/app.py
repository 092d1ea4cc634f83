"""One run of the pages: who is asking, then the view that the address names."""

from importlib import import_module

import pyarrow as pa
import streamlit as st
from markupsafe import Markup

from fissura.errors import FissuraError
from fissura.lengths import UNITS
from fissura.store.home import Home
from fissura_dashboard import address, changes, layout, markup
from fissura_dashboard.visitors import Visitor, visitor

# Each is a module of `views`, with a function `show`.
_PAGES = {
    "portfolio": "Portfolio",
    "alerts": "Alerts",
    "review": "Review",
    "add": "Add data",
    "pipeline": "Models and pipeline",
}
# The others are work in progress, which must not move under the pointer.
_LIVE = ("portfolio", "structure", "crack", "alerts")
_REFRESH_S = 10
_UNIT_NAMES = {"mm": "mm", "in": "inches"}
_STYLE = Markup("<style>{}{}</style>").format(markup.asset("base.css"), markup.asset("pages.css"))
_SCRIPT = Markup("<script>{}{}</script>").format(*map(markup.asset, ("pages.js", "bundling.js")))


def main() -> None:
    view = _view()
    named = [address.get("crack"), address.get("structure"), _PAGES.get(view), "Fissura"]
    st.set_page_config(" · ".join(filter(None, named)), page_icon="🌉", layout="wide")
    st.html(_STYLE)
    st.html(_SCRIPT, unsafe_allow_javascript=True)
    is_live = view in _LIVE or address.get("tab") == "stream"
    st.fragment(_page, run_every=_REFRESH_S if is_live else None)(view)


def _view() -> str:
    if address.get("page") in _PAGES:
        return address.get("page")
    return next((n for n in ("file", "crack", "structure") if n in st.query_params), "portfolio")


def _page(view: str) -> None:
    asking = visitor()
    changes.show_notice()
    if asking.by_oidc and "sign-out" in st.query_params:
        st.logout()
    if asking.role is None:
        _keep_out(asking)
        return
    layout.show(_header(view, asking))
    try:
        import_module(f"fissura_dashboard.views.{view}").show(Home.at())
    except (FissuraError, OSError) as error:
        layout.show(markup.element("p", "problem", changes.for_pages(str(error))))
    pa.default_memory_pool().release_unused()  # Or the server keeps what its largest upload took.
    st.html(Markup('<div class="drawn" data-address="{}"></div>').format(address.here()))


def _header(view: str, asking: Visitor) -> Markup:
    section = view if view in _PAGES else "review" if view == "file" else "portfolio"
    pages = (
        address.link(name, address.to(page=None if n == "portfolio" else n), current=n == section)
        for n, name in _PAGES.items()
    )
    units = (
        address.link(name, address.here(units=key), current=UNITS[key] == address.unit())
        for key, name in _UNIT_NAMES.items()
    )
    tools = [
        Markup('<button class="copy">Copy link</button>'),
        markup.element("span", "switch", *units),
        asking.name and markup.element("span", "quiet", f"{asking.name}, {asking.role}"),
        address.link("Sign out", "?sign-out=1") if asking.by_oidc else None,
    ]
    return markup.element(
        "header",
        "top",
        address.link("Fissura", address.to(), "brand"),
        markup.element("nav", "tabs", *pages),
        markup.element("div", "tools", *tools),
    )


def _keep_out(asking: Visitor) -> None:
    layout.title("Fissura")
    if asking.name:
        layout.say(f"{asking.name} has no access. Ask whoever runs this dashboard to add you.")
    else:
        layout.say("Sign in to see the structures." if asking.by_oidc else "You are not signed in.")
    if asking.by_oidc and asking.name:
        st.button("Sign out", on_click=st.logout)
    elif asking.by_oidc:
        st.button("Sign in", key="sign-in", type="primary", on_click=st.login)
