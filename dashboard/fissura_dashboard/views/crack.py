"""One crack: its figures, its width over time, its photos and its taps."""

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

import fissura
from fissura.cracks import details, queries
from fissura.cracks.evidence import NO_CRACK, Crack
from fissura.cracks.panels import EVENTS, Panel, panels
from fissura.cracks.series_table import daily_series
from fissura.cracks.thinning import thinned, whole_span
from fissura.reviews.queue import described, queue
from fissura.store import tables
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura.trends.series import length
from fissura_dashboard import (
    address,
    charts,
    describing,
    exhibits,
    layout,
    markup,
    visitors,
    zooming,
)
from fissura_dashboard.views import alerts, crack_forms
from fissura_dashboard.views.structure import report_button

# A change to one of these may redraw a crack and leave its assessment as it was.
_DRAWN_FROM = (tables.EVENTS, tables.SENSORS, tables.IMPORTS, tables.WITHDRAWALS, tables.FILES)


def show(home: Home) -> None:
    structure, name = address.get("structure"), address.get("crack")
    up = address.link(structure, address.to(structure=structure))
    above = markup.joined([address.link("Portfolio", address.to()), up], " / ")
    row = next((r for r in queries.assessments(home, [structure]) if r["crack"] == name), None)
    versions = row and [row["revision"], *(Snapshot(home, t).version for t in _DRAWN_FROM)]
    crack, drawn = _followed(home, structure, name, versions) if row else (None, [])
    if not (row and crack):
        layout.title(f"There is no crack {name}", above=above)
        return
    unit = address.unit()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tags = markup.tags(row["simulated"], row["confirmed"] or name == NO_CRACK)
        layout.title(markup.crack_name(name), markup.badge(row["status"]), tags, above=above)
        report_button(home, structure)
    why = markup.element("p", "lead", describing.why(row["reasons"], unit))
    layout.show(why, describing.crack_facts(row, unit))
    # Streamlit knows a form by its place, so each part that may come or go has a box of its own.
    with st.container():
        if drawn:
            _charts(home, crack, drawn)
    with st.container():
        if own := [a for a in fissura.list_alerts(structure, home=home) if a["crack"] == name]:
            layout.heading("Alerts")
            alerts.cards(home, own)
    with st.container():
        if edits := visitors.edits() and name != NO_CRACK:
            crack_forms.steps(home, crack)
    is_own = pc.coalesce(pc.field("crack"), NO_CRACK) == name
    files = exhibits.newest_first(queue(home, (pc.field("structure") == structure) & is_own))
    with st.container():
        _photos(home, files.filter(pc.field("kind") == "photo"))
        _taps(home, files.filter(pc.field("kind") == "tap"))
        if events := details.events_of(crack, details.rows_of(home, tables.EVENTS, structure)):
            layout.table("Events", "events", events, _EVENTS, "")
    if edits:
        crack_forms.show(home, crack)


@st.cache_resource(max_entries=6, show_spinner=False)
def _followed(
    _home: Home, structure: str, name: str, versions: object
) -> tuple[Crack | None, list[Panel]]:
    crack = queries.history_of(_home, structure, name)
    return crack, panels(crack) if crack else []


def _charts(home: Home, crack: Crack, drawn: list[Panel]) -> None:
    whole = whole_span(drawn)
    span = zooming.chosen_span(drawn) or whole
    layout.heading(f"{drawn[0].quantity} over time")
    layout.show(zooming.controls(span, whole))
    for panel in (thinned(panel, span) for panel in drawn):
        layout.show(markup.element("h3", "", panel.source), charts.legend(panel))
        st.vega_lite_chart(spec=charts.widths(panel, span, address.unit(), span == whole))
        if panel.temperature:
            st.vega_lite_chart(spec=charts.temperatures(panel.temperature, span))
    if crack.gauges:
        named = f"{crack.structure}-{crack.crack}"
        with st.container(horizontal=True, vertical_alignment="center"):
            if sum(length(g.followed.series) for g in crack.gauges) <= layout.MOST_DOWNLOADED:
                st.caption("Every reading", width="content")
                layout.downloads(f"readings-{named}", lambda: iter([details.readings(home, crack)]))
            st.caption("Each day, corrected", width="content")
            layout.downloads(f"days-{named}", lambda: daily_series([crack]))


def _photos(home: Home, photos: pa.Table) -> None:
    """The first and the latest, until others are chosen."""
    if not len(photos):
        return
    layout.heading("Photos")
    listed = photos.select(["sha256", "time", "path"]).to_pylist()
    names = {
        row["sha256"]: f"{str(row['time'] or 'No date')[:10]}, {row['path']}" for row in listed
    }
    every = list(names)
    sides = {"earlier": every[-1], "later": every[0]} if every[1:] else {"later": every[0]}
    for column, (side, usual) in zip(st.columns(2), sides.items(), strict=False):
        chosen = address.get(side) if address.get(side) in names else usual
        with column:
            if every[2:]:
                bound = address.bound(side, chosen)
                st.selectbox(side.capitalize(), every, format_func=names.__getitem__, **bound)
            photo = described(home, photos.filter(pc.field("sha256") == chosen))[0]
            layout.show(exhibits.figure(home, photo))


def _taps(home: Home, recordings: pa.Table) -> None:
    if len(recordings):
        layout.heading("Taps")
        some, pager = layout.paged("taps", recordings, 2)
        figures = (exhibits.figure(home, recording) for recording in described(home, some))
        layout.show(markup.element("div", "photos pair", *figures), pager)


def _stated(event: Row) -> str:
    parts = [f"width {address.unit().length(event['width_mm'])}"] if event["width_mm"] else []
    more = ("factor", "zero", "quadratic", "mm_per_c", "replacement")
    return ", ".join(parts + [f"{name} {event[name]}" for name in more if event[name] is not None])


_EVENTS: markup.Columns = {
    "When (UTC)": lambda row: markup.minute(row["time"]),
    "Event": lambda row: markup.joined([EVENTS[row["kind"]], markup.quiet(_stated(row))]),
    "Sensor": lambda row: row["sensor"],
    "Note": lambda row: row["note"],
    "Logged by": lambda row: row["recorded_by"],
}
