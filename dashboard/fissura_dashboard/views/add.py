"""Adding files and lists, assigning sensors and setting limits."""

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from fissura.cracks import details
from fissura.cracks.worklist import ranked_cracks
from fissura.store.home import Home
from fissura.store.tables import CRACKS, STRUCTURES
from fissura_dashboard import address, fields, forms, layout, markup, visitors
from fissura_dashboard.views import uploads

_SENSORS = 8


def show(home: Home) -> None:
    layout.title("Add data")
    if not visitors.edits():
        layout.say("Only editors can add data.")
        return
    cracks = ranked_cracks(home)
    unknown = cracks.filter(~pc.field("confirmed") & pc.field("sensor").is_valid())
    tab = layout.tabs(
        {
            "readings": "Logger files",
            "media": "Photos and recordings",
            "structures": "Structures",
            "sensors": f"Sensors to assign ({len(unknown):,})",
            "cracks": "Cracks and limits",
            "events": "Events",
        }
    )
    if tab == "sensors":
        _assigning(home, unknown)
        return
    with st.container():
        uploads.show(home, tab)
    if tab == "structures":
        layout.heading("Or add one")
        forms.structure(home, {})
    elif tab == "cracks":
        layout.heading("Or set one crack's limits")
        _limits(home)


def _assigning(home: Home, unknown: pa.Table) -> None:
    if not len(unknown):
        layout.say("Every sensor that has readings is assigned to a crack.")
    some, pager = layout.paged("sensors", unknown, _SENSORS)
    for row in some.to_pylist():
        named = markup.joined([address.structure_link(row), address.crack_link(row)], " / ")
        cracks = [crack["crack"] for crack in details.rows_of(home, CRACKS, row["structure"])]
        with st.container(border=True):
            layout.show(named, markup.quiet(address.unit().restate(row["reasons"])))
            forms.sensor(home, row["structure"], row["crack"], cracks)
    layout.show(pager)


def _limits(home: Home) -> None:
    with st.container(horizontal=True):
        if not (structure := fields.structure(home)):
            return
        stated = {row["crack"]: row for row in details.rows_of(home, CRACKS, structure)}
        crack = fields.choice("Crack", list(stated), new=True)
    if crack:
        on = next(iter(details.rows_of(home, STRUCTURES, structure)), {"structure": structure})
        forms.crack_limits(home, on, stated.get(crack, {"crack": crack}))
