"""One structure: each crack with its reasons and its chart."""

from html import escape

import streamlit as st

from fissura.cracks import queries
from fissura.cracks.evidence import NO_CRACK
from fissura.store.home import Home
from fissura_dashboard import markup
from fissura_dashboard.charts import width_chart


def show(home: Home, structure: str) -> None:
    st.html('<a href="?">← All structures</a>')
    found = next((s for s in queries.ranking(home) if s.structure == structure), None)
    if found is None:
        st.html(f"<p>There is no structure {escape(structure)}.</p>")
        return
    title = escape(f"{structure}: {found.name}" if found.name else structure)
    st.html(f"<h1>{title}{markup.tags(found.simulated, found.confirmed)}</h1>")
    if not found.cracks:
        st.info("No readings, taps or photos yet.")
    histories = {crack.crack: crack for crack in queries.histories(home, [structure])}
    for row in found.cracks:
        with st.container(border=True):
            name = markup.crack_name(row["crack"])
            tags = markup.tags(row["simulated"], row["confirmed"] or row["crack"] == NO_CRACK)
            seen = f"Last seen {row['last_seen']:%Y-%m-%d %H:%M:%S} UTC" if row["last_seen"] else ""
            st.html(
                f"<h3 style='margin: 0'>{name} {markup.badge(row['status'])}{tags}</h3>"
                f"<p style='margin: .5rem 0 0'>{escape(row['reasons'])}</p>{markup.quiet(seen)}"
            )
            if crack := histories.get(row["crack"]):
                for gauge in crack.gauges:
                    if len(gauge.followed.series["time_s"]):
                        st.altair_chart(width_chart(gauge, crack.limit), width="stretch")
