"""Which consumers run, and how far behind they are, from the signs of life that they leave."""

import json
from datetime import UTC, datetime, timedelta

from fissura.store.delta import Snapshot, attempts
from fissura.store.home import Home
from fissura.store.tables import CONSUMERS, Row
from fissura.store.writes import commit_rows

COUNTS = ("consumed", "stored", "duplicates", "rejected")

_DEAD_AFTER = timedelta(seconds=60)


def consumers(home: Home) -> list[Row]:
    """Oldest first. One that has died or was stopped is listed until another takes its place."""
    return _described(Snapshot(home, CONSUMERS))


def catching_up(home: Home) -> bool:
    return any(row["alive"] and row["behind"] for row in consumers(home))


def report(home: Home, own: Row) -> None:
    """Store a consumer's row, and remove those of the ones that it stands in for."""
    topics = json.loads(own["by_topic"]).keys()
    for snapshot in attempts(home, CONSUMERS):
        replaced = [
            {"consumer": other["consumer"]}
            for other in _described(snapshot)
            if own["status"] == "running" and other["consumer"] != own["consumer"]
            if not other["alive"] and topics & other["topics"]
            # Beside a consumer that was there all along, a death still leaves one too few.
            if other["status"] != "running" or other["seen"] < own["started"]
        ]
        rows = CONSUMERS.rows([own | {"seen": datetime.now(UTC)}, *replaced])
        if commit_rows(snapshot, rows):
            break


def forget_dead(home: Home) -> int:
    for snapshot in attempts(home, CONSUMERS):
        dead = [{"consumer": row["consumer"]} for row in _described(snapshot) if not row["alive"]]
        if commit_rows(snapshot, CONSUMERS.rows(dead)):
            break
    return len(dead)


def _described(snapshot: Snapshot) -> list[Row]:
    now = datetime.now(UTC)
    rows = snapshot.read(list(CONSUMERS.columns)).sort_by("started").to_pylist()
    for row in rows:
        by_topic = row["by_topic"] = json.loads(row["by_topic"])
        row["topics"] = list(by_topic)
        row["alive"] = row["status"] != "stopped" and now - row["seen"] < _DEAD_AFTER
        row |= {name: sum(t[name] for t in by_topic.values()) for name in ("lag", *COUNTS)}
    return list(rows)
