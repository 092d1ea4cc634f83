"""What an editor states of structures, cracks and sensors."""

from functools import partial

import streamlit as st

import fissura
from fissura.cracks import limits
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import changes, fields


def structure(home: Home, stated: Row) -> None:
    """Without a `structure` in `stated`, it asks for the id of a new one."""
    with st.form(f"structure {stated.get('structure')}", border=False):
        with st.container(horizontal=True):
            name = stated.get("structure") or fields.text("Id")
            given: Row = {"name": fields.text("Name", stated.get("name"))}
            for part in ("latitude", "longitude"):
                given[part] = st.number_input(
                    part.capitalize(), value=stated.get(part), format="%.5f"
                )
        with st.container(horizontal=True):
            given |= _setting(stated, stated.get("standard"))
            about = "Of its loggers' clocks, such as Europe/Paris or +01:00."
            given["zone"] = fields.text("Time zone", stated.get("zone"), about)
        if st.form_submit_button("Save the structure", type="primary"):
            work = partial(fissura.set_structure, name or "", **given, home=home)
            changes.submit(work, f"Saved {name}.")


def crack_limits(home: Home, on: Row, stated: Row) -> None:
    """`on` is the structure. Without a `crack` in `stated`, it asks for the id of a new one."""
    with st.form(f"limits {on['structure']} {stated.get('crack')}", border=False):
        with st.container(horizontal=True):
            crack = stated.get("crack") or fields.text("Crack")
            about = "Leave it empty to use the standard's."
            given: Row = {
                "limit_mm": fields.length("Limit", stated.get("limit_mm"), about),
                "warning_mm": fields.length("Warning width", stated.get("warning_mm"), about),
                "element": fields.text("Element", stated.get("element"), "Such as pier or deck."),
            }
        with st.container(horizontal=True):
            usual = stated.get("standard") or on.get("standard") or limits.STANDARDS[0]
            given |= _setting(stated, usual)
        # Only beside a standard does an empty limit remove the owner's own.
        given["standard"] = given["standard"] or usual
        if st.form_submit_button("Save the limits", type="primary"):
            work = partial(fissura.set_crack, on["structure"], crack or "", **given, home=home)
            changes.submit(work, f"Saved the limits of {crack}.")


def sensor(home: Home, on: str, name: str, cracks: list[str], stated: Row | None = None) -> None:
    stated = stated or {}
    with (
        st.form(f"sensor {on} {name}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        crack = fields.choice("Crack", cracks, stated.get("crack", name), new=True)
        about = "A gauge measures only movement. Without this width, no limit applies."
        width_mm = fields.length("Width at first reading", stated.get("installed_width_mm"), about)

        def assign() -> None:
            fissura.set_crack(on, crack or "", sensor=name, width_mm=width_mm, home=home)
            if crack and "crack" in st.query_params:  # The page of the old one may be gone.
                st.query_params["crack"] = crack.strip()

        if st.form_submit_button("Assign", type="primary"):
            changes.submit(assign, f"{name} is on {crack}.")


def _setting(stated: Row, standard: str | None) -> Row:
    return {
        "standard": fields.choice("Standard", limits.STANDARDS, standard),
        "material": fields.choice("Material", limits.MATERIALS, stated.get("material")),
        "exposure": fields.choice("Exposure", limits.EXPOSURES, stated.get("exposure")),
    }
