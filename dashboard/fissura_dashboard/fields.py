"""Fields that several forms have."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

import streamlit as st

from fissura.cracks.worklist import worklist
from fissura.readings import bounds
from fissura.store.home import Home
from fissura_dashboard import address, layout, markup


def length(label: str, mm: float | None = None, help: str | None = None) -> float | None:
    """Typed in the chosen unit, and returned in mm."""
    unit = address.unit()
    typed = st.number_input(
        f"{label} ({unit.name})",
        value=None if mm is None else mm / unit.mm,
        step=10.0**-unit.decimals,
        format=f"%.{unit.decimals + 1}f",
        help=help,
    )
    return None if typed is None else round(typed * unit.mm, 6)


def text(label: str, value: str | None = None, help: str | None = None) -> str | None:
    return st.text_input(label, value or "", max_chars=2000, help=help).strip() or None


def choice(
    label: str,
    options: Sequence[str],
    chosen: str | None = None,
    new: bool = False,
    key: str | None = None,
    named: Callable[[str], str] = str,
) -> str | None:
    """With `new`, something else may be typed."""
    options = list(dict.fromkeys([*options, *filter(None, [chosen])]))
    picked: str | None = st.selectbox(
        label,
        options,
        options.index(chosen) if chosen else None,
        named,
        key,
        placeholder="Choose, or type a new one" if new else "Choose",
        accept_new_options=new,
        filter_mode="contains",
    )
    return picked


def structure(home: Home, chosen: str | None = None) -> str | None:
    listed = worklist(home).select(["structure", "name"]).sort_by("structure").to_pydict()
    names = dict(zip(*listed.values(), strict=True))

    def named(one: str) -> str:
        return f"{one}: {names[one]}" if names.get(one) else one

    with st.container():
        picked = choice("Structure", list(names), chosen, new=True, named=named)
        if picked and picked not in names:
            layout.show(markup.quiet(f"There is no structure {picked} yet, so this adds one."))
    return picked


def when() -> str:
    """As the platform reads a time: in the structure's zone, and maybe only a date."""
    today = datetime.now(UTC).date()
    day: date | None = st.date_input("Date", today, bounds.EARLIEST, format="YYYY-MM-DD")
    clock = st.time_input("Time, if known", None, help="In the structure's time zone, else UTC.")
    return f"{day or ''} {clock or ''}".strip()
