"""The first page: open alerts, and every structure by urgency."""

from html import escape

import streamlit as st

from fissura.alerts.listing import list_alerts
from fissura.cracks import queries
from fissura.store.home import Home
from fissura_dashboard import markup

_MOST_ALERTS = 10
_MOST_STRUCTURES = 200


def show(home: Home) -> None:
    st.title("Fissura", anchor=False)
    ranking = queries.ranking(home)
    if not ranking:
        st.info(
            "No structures yet. Import a logger file with `fissura import readings FILE "
            "--structure ID`, or see simulated ones with `fissura demo`."
        )
        return
    if all(structure.simulated for structure in ranking):
        st.caption("All of this data is simulated.")
    _show_alerts(home)
    st.subheader("Structures, most urgent first", anchor=False)
    if len(ranking) > _MOST_STRUCTURES:
        wanted = st.text_input(f"Find among {len(ranking):,} structures").casefold()
        found = [s for s in ranking if wanted in f"{s.structure} {s.name or ''}".casefold()]
        st.caption(f"Showing {min(len(found), _MOST_STRUCTURES)} of {len(found):,}.")
    else:
        found = ranking
    ranks = {structure.structure: rank for rank, structure in enumerate(ranking, 1)}
    rows = (_row(ranks[structure.structure], structure) for structure in found[:_MOST_STRUCTURES])
    st.html(markup.table(["#", "Structure", "State", "Most urgent crack", "Why"], rows))


def _show_alerts(home: Home) -> None:
    alerts = list_alerts(home=home)
    st.subheader(f"Open alerts: {len(alerts)}", anchor=False)
    rows = [
        [
            escape(alert["title"]),
            markup.link(alert["structure"]) + markup.tags(alert["simulated"], confirmed=True),
            markup.crack_name(alert["crack"]),
            alert["since"][:10],
        ]
        for alert in alerts[:_MOST_ALERTS]
    ]
    if rows:
        st.html(markup.table(["Alert", "Structure", "Crack", "Since"], rows))
    if len(alerts) > _MOST_ALERTS:
        st.caption(f"The first {_MOST_ALERTS} are shown. `fissura status` lists them all.")


def _row(rank: int, structure: queries.Ranked) -> list[str]:
    worst = structure.cracks[0] if structure.cracks else None
    return [
        str(rank),
        markup.link(structure.structure)
        + markup.tags(structure.simulated, structure.confirmed)
        + markup.quiet(structure.name or ""),
        markup.badge(structure.status),
        markup.crack_name(worst["crack"]) if worst else "",
        escape(worst["reasons"]) if worst else "No readings, taps or photos yet.",
    ]
