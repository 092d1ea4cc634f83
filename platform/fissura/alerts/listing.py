"""Alerts as users see them."""

from datetime import datetime
from typing import TypedDict

import pyarrow.compute as pc

from fissura.alerts.kinds import KINDS
from fissura.alerts.recording import present
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import ALERTS, Row

_STATES = {"open": 0, "acknowledged": 1, "resolved": 2}
_URGENCY = {kind: place for place, kind in enumerate(KINDS)}


class Alert(TypedDict):
    """`since` is by the data's own times, and `raised_at` by the clock."""

    structure: str
    crack: str
    kind: str
    title: str
    severity: str
    state: str
    pages: bool
    since: str
    raised_at: str
    resolved_at: str | None
    reason: str
    acknowledged_by: str | None
    acknowledged_at: str | None
    note: str | None
    simulated: bool


class Change(TypedDict):
    time: str
    by: str
    change: str
    structure: str
    crack: str
    kind: str
    title: str
    reason: str
    note: str | None


def list_alerts(
    structure: str | None = None, *, resolved: bool = False, home: HomeLike = None
) -> list[Alert]:
    """Open ones first, then by urgency. The reason of an unresolved one is as of now."""
    found = present(Snapshot(Home.at(home), ALERTS), None if structure is None else [structure])
    alerts = []
    for row in sorted(found.alerts, key=_rank):
        if row["state"] != "resolved":
            now = found.assessments[row["structure"], row["crack"]]
            alerts.append(_alert(row, now["reasons"]))
        elif resolved:
            alerts.append(_alert(row, row["reason"]))
    return alerts


def alert_history(structure: str | None = None, *, home: HomeLike = None) -> list[Change]:
    """Who did what to which alert, newest first."""
    own = None if structure is None else pc.field("structure") == structure
    rows = Snapshot(Home.at(home), ALERTS).dataset.to_table(filter=own)
    return [
        Change(
            time=row["recorded_at"].isoformat(),
            by=row["recorded_by"],
            change=row["change"],
            structure=row["structure"],
            crack=row["crack"],
            kind=row["kind"],
            title=KINDS[row["kind"]].title,
            reason=row["reason"],
            note=row["note"] if row["change"] == "acknowledged" else None,
        )
        for row in rows.sort_by([("revision", "descending")]).to_pylist()
    ]


def _rank(row: Row) -> tuple[int, int, str, str, int]:
    state, kind = _STATES[row["state"]], _URGENCY[row["kind"]]
    return state, kind, row["structure"], row["crack"], -row["number"]


def _alert(row: Row, reason: str) -> Alert:
    return Alert(
        structure=row["structure"],
        crack=row["crack"],
        kind=row["kind"],
        title=KINDS[row["kind"]].title,
        severity=KINDS[row["kind"]].severity,
        state=row["state"],
        pages=row["paging"] == "now",
        since=row["since"].isoformat(),
        raised_at=row["raised_at"].isoformat(),
        resolved_at=_iso(row["resolved_at"]),
        reason=reason,
        acknowledged_by=row["acknowledged_by"],
        acknowledged_at=_iso(row["acknowledged_at"]),
        note=row["note"],
        simulated=row["simulated"],
    )


def _iso(time: datetime | None) -> str | None:
    return time.isoformat() if time else None
