"""The one way in which a page changes anything."""

import re
import time
from collections.abc import Callable

import streamlit as st
from markupsafe import Markup

from fissura.errors import FissuraError
from fissura.store.actors import acting_as
from fissura_dashboard import address
from fissura_dashboard.visitors import visitor

_SHOWN_S = {"status": 5, "alert": 25}


def change(work: Callable[[], object], done: str | Callable[..., str]) -> None:
    """Do `work` under the visitor's name if they may, and leave a notice of how it went.

    `done` is that notice, or makes it from the result.
    """
    asking = visitor()
    try:
        if asking.role != "editor":
            raise FissuraError("Nothing was changed: you are not on the list of editors.")
        with acting_as(asking.name):
            result = work()
    except (FissuraError, OSError) as error:
        _leave("alert", for_pages(str(error)))
    else:
        _leave("status", done if isinstance(done, str) else done(result))


def submit(work: Callable[[], object], done: str | Callable[..., str]) -> None:
    """As `change`, in the middle of a page, which is then drawn anew."""
    change(work, done)
    st.rerun()


def show_notice() -> None:
    role, text, left_s = st.session_state.get("notice", ("status", "", 0))
    shown = time.monotonic() < left_s + _SHOWN_S[role] and text
    notice = Markup('<div class="notice" role="{}" data-at="{}">{} {}</div>')
    sign = "✓" if role == "status" else "✕"
    st.html(notice.format(role, left_s, sign, text) if shown else '<div class="notice"></div>')


def for_pages(message: str) -> str:
    """An option such as `--date-order` is a field with that name here."""
    named = re.sub(
        r"(?<!\S)--([a-z][a-z-]+)", lambda m: f"“{m[1].replace('-', ' ').capitalize()}”", message
    )
    return address.unit().restate(named)


def _leave(role: str, text: str) -> None:
    st.session_state["notice"] = role, text, time.monotonic()
