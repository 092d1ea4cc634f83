"""The one place that opens an alert, lets it page and resolves it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from fissura.alerts.kinds import KINDS, since
from fissura.store.tables import ALERTS, Row

# Data this old is history. What follows it may be on its way, and may end the alert.
_HISTORY = timedelta(days=2)
_SETTLED = timedelta(seconds=20)
# A logger whose clock is days behind sends history for ever.
_LONGEST_WAIT = timedelta(minutes=15)
_OLD_NEWS = timedelta(days=365)

_UNACKNOWLEDGED = {"acknowledged_by": None, "acknowledged_at": None, "note": None}


class Moment(NamedTuple):
    """`catching_up` is true while a consumer works through a backlog."""

    now: datetime
    catching_up: bool


def changes(assessments: Sequence[Row], stored: Sequence[Row], at: Moment) -> Iterator[Row]:
    """The rows that bring the stored alerts in line with the assessments as of now.

    A crack that has no assessment here has no alerts.
    """
    assessed = {(row["structure"], row["crack"]): row for row in assessments}
    last = {
        (row["structure"], row["crack"], row["kind"]): row
        for row in sorted(stored, key=lambda row: row["number"])
    }
    unresolved = (key[:2] for key, row in last.items() if row["state"] != "resolved")
    for crack in dict.fromkeys([*assessed, *unresolved]):
        for kind in KINDS:
            before = last.get((*crack, kind))
            if after := _change(kind, assessed.get(crack, {}), before, at):
                yield after


def _change(kind: str, assessment: Row, before: Row | None, at: Moment) -> Row | None:
    unresolved = before if before and before["state"] != "resolved" else None
    began = since(kind, assessment, is_open=unresolved is not None)
    if began is None:
        ended = {"state": "resolved", "change": "resolved", "paging": "no", "resolved_at": at.now}
        return unresolved and unresolved | ended
    if unresolved is None:
        return _raised(kind, assessment, began, before, at)
    if unresolved["paging"] == "waiting" and not _waits(assessment, unresolved["raised_at"], at):
        fresh = {"change": "ready to page", "since": began, "reason": assessment["reasons"]}
        return unresolved | fresh | _notice(kind, assessment, None, at)
    if unresolved["paging"] == "no" and _is_news(kind, assessment, unresolved, at):
        again = {"state": "open", "change": "got worse", "notice": unresolved["notice"] + 1}
        again |= {"reason": assessment["reasons"], **_UNACKNOWLEDGED}
        return unresolved | again | _notice(kind, assessment, None, at)
    return None


def _raised(kind: str, assessment: Row, began: datetime, before: Row | None, at: Moment) -> Row:
    row = dict.fromkeys(ALERTS.columns) | {
        **{name: assessment[name] for name in ("structure", "crack", "simulated")},
        "kind": kind,
        "number": before["number"] + 1 if before else 1,
        "notice": before["notice"] + 1 if before else 1,
        "state": "open",
        "change": "raised",
        "since": began,
        "raised_at": at.now,
        "reason": assessment["reasons"],
        **_notice(kind, assessment, before, at),
    }
    waits = row["paging"] == "now" and _waits(assessment, at.now, at)
    return row | {"paging": "waiting"} if waits else row


def _notice(kind: str, assessment: Row, before: Row | None, at: Moment) -> Row:
    """What happened long ago, or has had its alert already, is listed but calls nobody."""
    pages = not KINDS[kind].happens or _is_news(kind, assessment, before, at)
    worse_above = KINDS[kind].measure(assessment).worse_above
    return {"paging": "now" if pages else "no", "worse_above": worse_above}


def _is_news(kind: str, assessment: Row, before: Row | None, at: Moment) -> bool:
    measured = KINDS[kind].measure(assessment).now
    if KINDS[kind].happens and measured < (at.now - _OLD_NEWS).timestamp():
        return False
    return before is None or bool(measured > before["worse_above"])


def _waits(assessment: Row, raised_at: datetime, at: Moment) -> bool:
    if assessment["last_seen"] is None or at.now - assessment["last_seen"] < _HISTORY:
        return False
    arriving = at.now - assessment["recorded_at"] < _SETTLED
    return at.catching_up or (arriving and at.now - raised_at < _LONGEST_WAIT)
