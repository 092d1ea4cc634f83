"""Which consumers run, and how far behind they are, from the signs of life that they leave."""

import json
from datetime import UTC, datetime, timedelta
from typing import TypedDict

from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home, HomeLike
from fissura.store.tables import CONSUMERS, Row
from fissura.store.writes import commit_rows

COUNTS = ("consumed", "stored", "duplicates", "rejected")

_DEAD_AFTER = timedelta(seconds=60)


class Forgotten(TypedDict):
    forgotten: int


def consumers(home: Home) -> list[Row]:
    """Oldest first. One that has died or was stopped is listed until another takes its place."""
    rows = _described(Snapshot(home, CONSUMERS))
    return [row for row in rows if row["alive"] or row["status"] != "once"]


def catching_up(home: Home) -> bool:
    return any(row["alive"] and row["behind"] for row in consumers(home))


def report(home: Home, own: Row) -> None:
    """Store a consumer's row, and remove those of the ones that it stands in for."""
    for snapshot in attempts(home, CONSUMERS):
        replaced = [
            {"consumer": other["consumer"]}
            for other in _described(snapshot)
            if other["consumer"] != own["consumer"] and _takes_over(own, other)
        ]
        rows = CONSUMERS.rows([own | {"seen": datetime.now(UTC)}, *replaced])
        if commit_rows(snapshot, rows):
            break


def _takes_over(own: Row, other: Row) -> bool:
    if other["alive"] or other["status"] == "once":
        return not other["alive"]
    same_work = own["status"] == "running" and json.loads(own["by_topic"]).keys() & other["topics"]
    # Beside a consumer that was there all along, a death still leaves one too few.
    return bool(same_work) and (other["status"] == "stopped" or other["seen"] < own["started"])


def forget_consumers(*, home: HomeLike = None) -> Forgotten:
    """Stop missing those that are dead or were stopped."""
    home = Home.at(home)
    for snapshot in attempts(home, CONSUMERS):
        dead = [{"consumer": row["consumer"]} for row in _described(snapshot) if not row["alive"]]
        if commit_rows(snapshot, CONSUMERS.rows(dead)):
            break
    return {"forgotten": len(dead)}


def _described(snapshot: Snapshot) -> list[Row]:
    now = datetime.now(UTC)
    rows = snapshot.read(list(CONSUMERS.columns)).sort_by("started").to_pylist()
    for row in rows:
        by_topic = row["by_topic"] = json.loads(row["by_topic"])
        row["topics"] = list(by_topic)
        row["alive"] = row["status"] != "stopped" and now - row["seen"] < _DEAD_AFTER
        row |= {name: sum(t[name] for t in by_topic.values()) for name in ("lag", *COUNTS)}
    return list(rows)
