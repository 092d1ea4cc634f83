"""Alerts to acknowledge, and who did what."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

import fissura
from fissura.alerts.listing import Alert
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import ALERTS
from fissura_dashboard import address, changes, describing, fields, layout, markup, visitors

_ROWS = 8


def show(home: Home) -> None:
    layout.title("Alerts")
    alerts = every_alert(home)
    states = {s: [a for a in alerts if a["state"] == s] for s in ("open", "acknowledged")}
    counted = {state: f"{state.capitalize()} ({len(own):,})" for state, own in states.items()}
    tab = layout.tabs(counted | {"resolved": "Resolved", "history": "Who did what"})
    if tab == "history":
        changed = fissura.alert_history(home=home)
        layout.table("Newest first", "alert-history", changed, _HISTORY, "There has been no alert.")
        return
    if tab == "resolved":
        ended = [a for a in fissura.list_alerts(resolved=True, home=home) if a["resolved_at"]]
        states[tab] = sorted(ended, key=lambda alert: alert["resolved_at"] or "", reverse=True)
    if not (listed := states[tab]):
        layout.say(f"No alert is {tab}.")
        return
    order = "Newest first" if tab == "resolved" else "Most urgent first"
    layout.heading(order, f"{tab}-alerts", lambda: iter([layout.as_table(listed)]))
    cards(home, listed, with_reasons=True)


def every_alert(home: Home) -> list[Alert]:
    """The unresolved ones. Visitors share them until one changes, or for up to 30 seconds."""
    return _unresolved(home, Snapshot(home, ALERTS).version)


@st.cache_resource(ttl=15, refresh_mode="background", max_entries=1, show_spinner=False)
def _unresolved(_home: Home, version: int) -> list[Alert]:
    return fissura.list_alerts(home=_home)


def cards(home: Home, alerts: Sequence[Alert], with_reasons: bool = False) -> None:
    """An editor can acknowledge each open one in place."""
    some, pager = layout.paged("alerts", alerts, _ROWS)
    edits = visitors.edits()
    for alert in some:
        named = f"{alert['kind']} {alert['structure']!r} {alert['crack']!r} {alert['raised_at']}"
        place = markup.joined([address.structure_link(alert), address.crack_link(alert)], " / ")
        why = markup.element("p", "", describing.why(alert["reason"], address.unit()))
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            layout.show(
                markup.badge(alert["kind"], alert["title"]),
                place,
                markup.tags(alert["simulated"]),
                why if with_reasons else None,
                markup.quiet(describing.alert_state(alert)),
            )
            if edits and alert["state"] == "open":
                _acknowledging(home, alert, named)
    if pager:
        layout.show(pager)


def _acknowledging(home: Home, alert: Alert, key: str) -> None:
    with (
        st.form(key, border=False, width=340),
        st.container(horizontal=True, vertical_alignment="bottom", wrap=False),
    ):
        note = fields.text("Note")
        if st.form_submit_button("Acknowledge"):
            crack = alert["structure"], alert["crack"]
            changes.submit(
                partial(fissura.acknowledge, *crack, kind=alert["kind"], note=note, home=home),
                "Acknowledged. It opens again if it gets worse.",
            )


_HISTORY: markup.Columns = {
    "When (UTC)": lambda row: markup.minute(row["time"]),
    "Who": lambda row: row["by"],
    "What": lambda row: row["change"],
    "Alert": lambda row: markup.badge(row["kind"], row["title"]),
    "Structure": address.structure_link,
    "Crack": address.crack_link,
    "Note": lambda row: row["note"],
}
