"""Keeping the alerts table in step with the assessments, and acknowledging."""

import operator
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import reduce
from typing import NamedTuple, TypedDict

import pyarrow.compute as pc

from fissura.alerts.deciding import Moment, changes
from fissura.alerts.kinds import KINDS
from fissura.cracks.statuses import SINCE_COLUMNS, as_of
from fissura.errors import FissuraError
from fissura.store import keys
from fissura.store.actors import acting_as, actor
from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home, HomeLike
from fissura.store.tables import ALERTS, ASSESSMENTS, Row
from fissura.store.writes import commit_rows
from fissura.streams.consumers import catching_up

SYSTEM = "Fissura"


class Acknowledged(TypedDict):
    acknowledged: list[str]


class Present(NamedTuple):
    """`changed` are those of `alerts` that are not stored yet. Time alone can change an alert."""

    alerts: list[Row]
    changed: list[Row]
    assessments: dict[tuple[str, str], Row]


def present(alerts: Snapshot, structures: Sequence[str] | None = None) -> Present:
    """`alerts` is opened before the assessments, so a slow writer cannot undo a later one."""
    theirs = None if structures is None else keys.among("structure", structures)
    at = Moment(datetime.now(UTC), catching_up(alerts.home))
    signs = [pc.field(name).is_valid() for name in SINCE_COLUMNS if name != "no_data_since"]
    signs += [pc.field("reaches_limit").is_valid(), pc.field("no_data_since") <= at.now]
    rows = Snapshot(alerts.home, ASSESSMENTS).read(None, reduce(operator.or_, signs), within=theirs)
    assessments = [as_of(row, at.now) for row in rows.to_pylist()]
    stored = alerts.read(list(ALERTS.columns), within=theirs).to_pylist()
    changed = list(changes(assessments, stored, at))
    latest = {operator.itemgetter(*ALERTS.key)(row): row for row in (*stored, *changed)}
    by_crack = {(row["structure"], row["crack"]): row for row in assessments}
    return Present(list(latest.values()), changed, by_crack)


def record_alerts(home: Home, structures: Sequence[str] | None = None) -> Present:
    """Store what has changed about the alerts of these structures, or of all."""
    found = present(Snapshot(home, ALERTS), structures)
    with acting_as(SYSTEM):
        for snapshot in attempts(home, ALERTS) if found.changed else ():
            found = present(snapshot, structures)
            if commit_rows(snapshot, ALERTS.rows(found.changed)):
                break
    return found


def acknowledge(
    structure: str,
    crack: str | None = None,
    *,
    kind: str | None = None,
    note: str | None = None,
    by: str | None = None,
    home: HomeLike = None,
) -> Acknowledged:
    """Stop a structure's open alerts, or those of one crack or kind, from paging."""
    home, structure, crack = Home.at(home), structure.strip(), crack and crack.strip()
    if kind is not None and kind not in KINDS:
        raise FissuraError(f"{kind!r} is not a kind of alert. Choose from: {', '.join(KINDS)}.")

    def unresolved(alerts: Sequence[Row]) -> list[Row]:
        own = [a for a in alerts if crack in (None, a["crack"]) and kind in (None, a["kind"])]
        if not (own := [alert for alert in own if alert["state"] != "resolved"]):
            raise FissuraError(
                f"{f'Crack {crack!r} of ' if crack else ''}{structure!r} has no unresolved alert"
                f"{f' of the kind {kind}' if kind else ''}. `fissura alerts list` shows them."
            )
        return own

    unresolved(record_alerts(home, [structure]).alerts)
    with acting_as(by):
        for snapshot in attempts(home, ALERTS):
            found = present(snapshot, [structure])
            rows = [
                _acknowledged(alert, found.assessments[structure, alert["crack"]], note)
                for alert in unresolved(found.alerts)
                if alert["state"] == "open" or (note and note != alert["note"])
            ]
            if commit_rows(snapshot, ALERTS.rows(rows)):
                break
    return {"acknowledged": [row["kind"] for row in rows]}


def _acknowledged(alert: Row, assessment: Row, note: str | None) -> Row:
    return alert | {
        "state": "acknowledged",
        "change": "acknowledged",
        "paging": "no",
        "reason": assessment["reasons"],
        "worse_above": KINDS[alert["kind"]].measure(assessment).worse_above,
        "acknowledged_by": actor(),
        "acknowledged_at": datetime.now(UTC),
        "note": note,
    }
