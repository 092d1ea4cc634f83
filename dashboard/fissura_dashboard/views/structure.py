"""One structure: its alerts, cracks, sensors, latest photos and history."""

from functools import partial

import pyarrow.compute as pc
import streamlit as st
from markupsafe import Markup

import fissura
from fissura.cracks import details, queries
from fissura.cracks.evidence import NO_CRACK, NOTHING_YET
from fissura.naming import plain
from fissura.reviews.queue import described, queue
from fissura.store.home import Home
from fissura.store.tables import STRUCTURES, Row
from fissura_dashboard import address, describing, exhibits, forms, layout, markup, visitors
from fissura_dashboard.reporting import report_page
from fissura_dashboard.views import alerts

_PHOTOS = 4


def show(home: Home) -> None:
    name, back = address.get("structure"), address.link("← Portfolio", address.to())
    if not (found := next(iter(queries.ranking(home, [name])), None)):
        layout.title(f"There is no structure {name}", above=back)
        return
    stated = next(iter(details.rows_of(home, STRUCTURES, name)), {"structure": name})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tags = markup.tags(found.simulated, found.confirmed)
        called = f"{name}: {found.name}" if found.name else name
        layout.title(called, markup.badge(found.status), tags, above=back)
        report_button(home, name)
    layout.show(describing.structure_facts(stated))
    with st.container():
        if unresolved := fissura.list_alerts(name, home=home):
            layout.heading("Alerts", f"{name}-alerts", lambda: iter([layout.as_table(unresolved)]))
            alerts.cards(home, unresolved)
    layout.table("Cracks, most urgent first", "cracks", found.cracks, _CRACKS, NOTHING_YET)
    sensors = details.sensors(home, name)
    layout.table("Sensors", "sensors", sensors, _SENSORS, "It has no sensors.")
    with st.container():
        _latest_photos(home, name)
    history = details.history(home, name)
    layout.table("History", "history", history, _HISTORY, "Nobody has changed anything.", size=8)
    if visitors.edits():
        layout.heading("Change")
        with st.expander("Details"):
            forms.structure(home, stated)
        with st.expander("New crack"):
            forms.crack_limits(home, stated, {})


def report_button(home: Home, structure: str) -> None:
    st.download_button(
        "Download report",
        partial(report_page, home, structure, address.unit()),
        f"{plain(structure)}-report.html",
        "text/html",
        key="report",
        on_click="ignore",
        icon=":material/description:",
    )


def _latest_photos(home: Home, structure: str) -> None:
    photos = queue(home, (pc.field("structure") == structure) & (pc.field("kind") == "photo"))
    if len(photos):
        layout.heading("Latest photos")
        some, pager = layout.paged("photos", exhibits.newest_first(photos), _PHOTOS)
        figures = (exhibits.figure(home, photo) for photo in described(home, some))
        layout.show(markup.element("div", "photos", *figures), pager)


def _crack(row: Row) -> Markup:
    waiting = markup.tags(False, row["confirmed"] or row["crack"] == NO_CRACK)
    return markup.joined([address.crack_link(row), waiting])


def _installed(row: Row) -> str:
    mm = row["installed_width_mm"]
    return "Not set" if mm is None else address.unit().length(mm)


_CRACKS: markup.Columns = {
    "Crack": _crack,
    "State": lambda row: markup.badge(row["status"]),
    "Why": lambda row: describing.why(row["reasons"], address.unit()),
    "Up to two years": lambda row: describing.sparkline(row, address.unit()),
}
_SENSORS: markup.Columns = {
    "Sensor": lambda row: row["sensor"],
    "Crack": lambda row: markup.joined(
        [address.crack_link(row), markup.tags(False, row["assigned"])]
    ),
    "Width at first reading": _installed,
    "Readings": lambda row: f"{row['readings']:,}",
    "First (UTC)": lambda row: markup.minute(row["first"]),
    "Last (UTC)": lambda row: markup.minute(row["last"]),
}
_HISTORY: markup.Columns = {
    "When (UTC)": lambda row: markup.minute(row["time"]),
    "Who": lambda row: row["by"],
    "What": lambda row: address.unit().restate(row["what"]),
    "About": lambda row: row["about"],
    "Note": lambda row: row["note"],
}
