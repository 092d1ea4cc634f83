"""The first page: open alerts, a map, and every structure by urgency."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st
from markupsafe import Markup

from fissura.alerts.listing import Alert
from fissura.cracks.statuses import STATUSES
from fissura.cracks.worklist import as_of_now, matching, worklist
from fissura.store import keys
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura_dashboard import address, describing, layout, maps, markup
from fissura_dashboard.views.alerts import every_alert

_MOST_ALERTED, _ROWS = 8, 20
_DOWNLOADED = (
    *("rank", "structure", "name", "status", "crack", "reasons", "width_mm", "limit_mm"),
    *("rate_mm_per_year", "rate_low", "rate_high", "reaches_limit", "last_seen"),
    *("latitude", "longitude", "simulated"),
)


def show(home: Home) -> None:
    every = worklist(home)
    if not len(every):
        _first_steps()
        return
    found = matching(every, address.get("find"))
    if material := address.get("material"):
        found = found.filter(pc.field("material") == material)
    state, view = address.get("state"), maps.chosen_view()
    of_state = pc.field("status") == state if state else pc.scalar(True)
    overview = _alerts(every_alert(home), every), maps.draw(found.filter(of_state), view)
    simulated = pc.all(every["simulated"]).as_py() and markup.quiet(
        "All of this data is simulated."
    )
    layout.show(simulated or None, markup.element("div", "overview", *overview))

    near = maps.within(found, view) if view else found
    listed = near.filter(of_state)
    layout.heading(
        "Structures, most urgent first",
        "worklist",
        lambda: iter([pa.Table.from_pylist(as_of_now(listed), listed.schema).select(_DOWNLOADED)]),
    )
    _filters(every, near)
    some, pager = layout.paged("worklist", listed, _ROWS)
    if len(some):
        layout.show(markup.table(_COLUMNS, as_of_now(some), "worklist"), pager)
    else:
        layout.say("No structure fits that.", address.link("Show all", address.to()))


def _first_steps() -> None:
    def step(words: str, tab: str, why: str) -> Markup:
        link = address.link(words, address.to(page="add", tab=tab))
        return markup.element("li", "", link, markup.quiet(why))

    layout.title("No structures yet")
    steps = (
        step("List your structures", "structures", "From a spreadsheet or the NBI, or one by one."),
        step("Add a logger file", "readings", "Fissura takes out the weather, and finds growth."),
        step("Add photos or tap recordings", "media", "Photos are judged and measured at once."),
        step("Assign each sensor to its crack", "sensors", "With its width, a limit applies."),
    )
    demo = "To look around first, run", markup.element("code", "", "fissura demo")
    layout.show(markup.element("ol", "steps", *steps), markup.element("p", "empty", *demo))


def _alerts(alerts: list[Alert], every: pa.Table) -> Markup:
    by_crack = defaultdict(list)
    for alert in (opened := [alert for alert in alerts if alert["state"] == "open"]):
        by_crack[alert["structure"], alert["crack"]].append(alert)
    shown = list(by_crack.values())[:_MOST_ALERTED]
    alerted = every.filter(keys.among("structure", [own[0]["structure"] for own in shown]))
    named = {row["structure"]: _named(row) for row in alerted.to_pylist()}
    columns: markup.Columns = {
        "Structure": lambda own: named.get(own[0]["structure"], own[0]["structure"]),
        "Crack": lambda own: address.crack_link(own[0]),
        "Alert": lambda own: markup.joined(markup.badge(a["kind"], a["title"]) for a in own),
        "Since": lambda own: markup.day(min(alert["since"] for alert in own)),
    }
    more = [
        address.link(words, address.to(page="alerts", tab=tab))
        for words, tab, count in (
            (f"See all {len(opened):,} →", None, len(opened)),
            (f"{len(alerts) - len(opened):,} acknowledged", "acknowledged", alerts[len(opened) :]),
        )
        if count
    ]
    return markup.element(
        "section",
        "alerts",
        markup.element("h2", "", f"Open alerts: {len(opened):,}"),
        markup.table(columns, shown) if shown else None,
        markup.element("p", "bar", *more),
    )


def _filters(every: pa.Table, near: pa.Table) -> None:
    with st.container(horizontal=True):
        st.text_input(
            "Search",
            type="search",
            placeholder="Search by id, name, material or condition",
            label_visibility="collapsed",
            **address.bound("find", address.get("find")),
        )
        materials = pc.unique(every["material"]).drop_null().sort().to_pylist()
        if materials[1:]:
            chosen = address.get("material") if address.get("material") in materials else None
            st.selectbox(
                "Material",
                materials,
                None,
                placeholder="Any material",
                label_visibility="collapsed",
                width=220,
                **address.bound("material", chosen),
            )
    counts = {row["values"]: row["counts"] for row in pc.value_counts(near["status"]).to_pylist()}
    state = address.get("state")
    chips = [address.link(f"All {len(near):,}", address.narrowed(state=None), current=not state)]
    for status in (status for status in STATUSES if status in counts):
        words = markup.joined([markup.badge(status), f"{counts[status]:,}"])
        chips.append(address.link(words, address.narrowed(state=status), current=status == state))
    if maps.chosen_view():
        chips.append(address.link("In the map's area ✕", address.narrowed(map=None), current=True))
    layout.show(markup.element("nav", "chips", *chips))


def _named(row: Row) -> Markup:
    tags = markup.tags(row["simulated"], row["confirmed"])
    return markup.joined([address.structure_link(row), tags, markup.quiet(row["name"])])


def _why(row: Row) -> Markup:
    return markup.joined(
        [address.crack_link(row), describing.why(row["reasons"], address.unit())], " · "
    )


_COLUMNS: markup.Columns = {
    "#": lambda row: row["rank"],
    "Structure": _named,
    "State": lambda row: markup.badge(row["status"]),
    "Most urgent crack, and why": _why,
    "Up to two years": lambda row: describing.sparkline(row, address.unit()),
}
