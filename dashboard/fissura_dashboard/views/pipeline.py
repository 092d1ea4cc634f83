"""Models, and what has come in: imports, rejects, the stream and the tables."""

from functools import partial

import pyarrow as pa
import streamlit as st

import fissura
from fissura.cracks.queries import row_counts
from fissura.exporting import shown
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import REJECTS, Row
from fissura.streams.consumers import COUNTS, consumers
from fissura_dashboard import address, changes, fields, layout, markup, visitors
from fissura_dashboard.views import models

_MOST_OFFERED = 500


def show(home: Home) -> None:
    layout.title("Models and pipeline")
    tabs = {
        "models": models.versions,
        "evaluations": models.evaluations,
        "sweeps": models.sweeps,
        "imports": _imports,
        "rejects": _rejects,
        "stream": _stream,
        "tables": _tables,
    }
    tabs[layout.tabs({name: name.capitalize() for name in tabs})](home)


def _imports(home: Home) -> None:
    every = fissura.list_imports(home=home)[::-1]
    layout.table("Imports and ingests", "imports", every, _IMPORTS, "Nothing has been imported.")
    live = {row["import_id"]: row["source"] for row in every if not row["withdrawn"]}
    if not (live and visitors.edits()):
        return
    layout.heading("Withdraw a mistaken one")
    with (
        st.form("withdraw", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        offered = list(live)[:_MOST_OFFERED]
        which = st.selectbox("Import", offered, None, lambda one: f"{one}: {live[one]}")
        note = fields.text("Why")
        if st.form_submit_button("Withdraw") and which:
            changes.submit(
                partial(fissura.withdraw, which, note=note, home=home),
                lambda result: " ".join([f"{result['hidden']:,} row(s) hidden.", *result["notes"]]),
            )


def _rejects(home: Home) -> None:
    columns = [field.name for field in REJECTS.schema if field.type != pa.binary()]
    rows = Snapshot(home, REJECTS).read(columns).sort_by([("revision", "descending")])
    layout.table("What could not be read", "rejects", rows, _REJECTS, "Nothing was rejected.")


def _stream(home: Home) -> None:
    rows = [
        {"consumer": row["consumer"], "topic": topic, "state": _state(row), "seen": row["seen"]}
        | {name: counts[name] for name in ("lag", *COUNTS)}
        for row in consumers(home)
        for topic, counts in (row["by_topic"] or {"": row}).items()
    ]
    empty = "No consumer has run. Start one with: fissura up --kafka HOST:PORT"
    layout.table("Consumers", "consumers", rows, _CONSUMERS, empty)


def _state(consumer: Row) -> str:
    if not consumer["alive"]:
        return "Stopped" if consumer["status"] == "stopped" else "Not heard from"
    return consumer["problem"] or ("Catching up" if consumer["behind"] else "Up to date")


def _tables(home: Home) -> None:
    counts = row_counts(home)
    name = address.get("table") if address.get("table") in counts else "assessments"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Table", list(counts), width=320, **address.bound("table", name))
        if counts[name] <= layout.MOST_DOWNLOADED:
            layout.downloads(name, partial(shown, home, name))
        else:
            command = markup.element("code", "", f"fissura export {name} {name}.parquet")
            layout.say(f"A download holds {layout.MOST_DOWNLOADED:,} rows. Use", command)
    columns: markup.Columns = {"Table": lambda name: name, "Rows": lambda name: f"{counts[name]:,}"}
    layout.show(markup.table(columns, counts))


_IMPORTS: markup.Columns = {
    "When (UTC)": lambda row: markup.minute(row["time"]),
    "Who": lambda row: row["by"],
    "Kind": lambda row: row["kind"],
    "Source": lambda row: row["source"],
    "Added": lambda row: f"{row['added']:,}{', withdrawn' * row['withdrawn']}",
    "Id": lambda row: row["import_id"],
}
_REJECTS: markup.Columns = {
    "When (UTC)": lambda row: markup.minute(row["recorded_at"]),
    "Source": lambda row: row["source"],
    "Why": lambda row: row["reason"],
    "Replayed": lambda row: markup.minute(row.get("replayed")),
}
_CONSUMERS: markup.Columns = {
    "Consumer": lambda row: row["consumer"],
    "Topic": lambda row: row["topic"],
    "State": lambda row: row["state"],
    "Last heard (UTC)": lambda row: markup.minute(row["seen"]),
    "Lag (messages)": lambda row: f"{row['lag']:,}",
    **{name.capitalize(): partial(lambda name, row: f"{row[name]:,}", name) for name in COUNTS},
}
