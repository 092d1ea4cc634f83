"""What one structure has besides its assessments: sensors, events, and a record of changes."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fissura.alerts.listing import alert_history
from fissura.cracks.evidence import NO_CRACK, Crack
from fissura.cracks.gauges import chains
from fissura.cracks.panels import EVENTS as EVENT_NAMES
from fissura.imports.ledger import entries
from fissura.media.placing import placed_files
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import (
    CRACKS,
    EVENTS,
    FILES,
    READINGS,
    REVIEWS,
    SENSORS,
    STRUCTURES,
    WIDTHS,
    Row,
    Table,
)

_IMPORTED = {"readings": "reading(s)", "ingest": "recording(s) and photo(s)"}


def sensors(home: Home, structure: str) -> list[Row]:
    """Each with its crack, and with the count and span of its readings, in all and by import."""
    own = pc.field("structure") == structure
    read = Snapshot(home, READINGS).read(["sensor", "time", "import_id"], own)
    spans = read.group_by(["sensor", "import_id"]).aggregate(
        [("time", "count"), ("time", "min"), ("time", "max")]
    )
    parts = spans.sort_by("time_min").to_pylist()
    stated = rows_of(home, SENSORS, structure)
    return [
        {
            "structure": structure,
            "sensor": sensor,
            "crack": chain.crack,
            "assigned": any(row["sensor"] in dict(chain.sensors) for row in stated),
            "installed_width_mm": chain.installed_mm if sensor == chain.first else None,
            "readings": sum(part["time_count"] for part in theirs),
            "first": min((part["time_min"] for part in theirs), default=None),
            "last": max((part["time_max"] for part in theirs), default=None),
            "imports": [(part["import_id"], part["time_count"]) for part in theirs],
        }
        for chain in chains({p["sensor"] for p in parts}, stated, rows_of(home, EVENTS, structure))
        for sensor, _ in chain.sensors
        for theirs in [[part for part in parts if part["sensor"] == sensor]]
    ]


def readings(home: Home, crack: Crack) -> pa.Table:
    own = (pc.field("structure") == crack.structure) & keys.among("sensor", crack.sensors)
    return keys.in_order(Snapshot(home, READINGS).read(None, own), READINGS.key)


def rows_of(home: Home, table: Table, structure: str) -> list[Row]:
    rows = Snapshot(home, table).read(within=pc.field("structure") == structure)
    return list(keys.in_order(rows, table.key).to_pylist())


def events_of(crack: Crack, events: list[Row]) -> list[Row]:
    """Those of its structure's that are about it, newest first."""
    own = (
        e for e in events if e["sensor"] in crack.sensors or e["crack"] == crack.crack != NO_CRACK
    )
    return sorted(own, key=lambda event: event["time"], reverse=True)


def history(home: Home, structure: str) -> list[Row]:
    """Who changed what, newest first: `time`, `by`, `what`, `about`, and a `note` if it has one."""
    changes = [
        {"time": time.isoformat(), "by": by, "what": what, "about": about, "note": note}
        for time, by, what, about, note in _changes(home, structure)
    ]
    changes += [
        {name: change.get(name) for name in ("time", "by", "note")}
        | {"what": f"{change['title']}: {change['change']}", "about": change["crack"]}
        for change in alert_history(structure, home=home)
    ]
    return sorted(changes, key=lambda change: change["time"], reverse=True)


def _changes(home: Home, structure: str) -> Iterator[tuple[Any, ...]]:
    own = pc.field("structure") == structure

    def every(table: Table, where: pc.Expression) -> Iterator[tuple[Row, tuple[Any, str]]]:
        """Corrected rows too."""
        for row in Snapshot(home, table).dataset.to_table(filter=where).to_pylist():
            yield row, (row["recorded_at"], row["recorded_by"])

    for row in (row for row in entries(home, structure) if row["added"]):
        if things := _IMPORTED.get(row["kind"]):
            what = f"Imported {row['added']:,} {things}{', since withdrawn' * row['withdrawn']}"
            yield row["recorded_at"], row["recorded_by"], what, row["source"], None
    for row, stamp in every(STRUCTURES, own):
        yield *stamp, "Set the structure's details", row["name"], None
    for row, stamp in every(CRACKS, own):
        limit = f"Set a limit of {row['limit_mm']:g} mm" if row["limit_mm"] else "Set the crack"
        yield *stamp, limit, row["crack"], None
    for row, stamp in every(SENSORS, own):
        mm = row["installed_width_mm"]
        what = "Assigned a sensor" + ("" if mm is None else f", installed at {mm:g} mm")
        yield *stamp, what, f"{row['sensor']} on {row['crack']}", None
    for row, stamp in every(EVENTS, own):
        what = f"Logged an event: {EVENT_NAMES[row['kind']].lower()} on {row['time']:%Y-%m-%d}"
        yield *stamp, what, row["sensor"] or row["crack"], row["note"]
    files = placed_files(Snapshot(home, FILES), Snapshot(home, WIDTHS)).filter(own)
    paths = dict(zip(files["sha256"].to_pylist(), files["path"].to_pylist(), strict=True))
    for row, stamp in every(REVIEWS, keys.among("sha256", list(paths))):
        what = f"Reviewed as {row['label']}" if row["label"] else "Took a review back"
        yield *stamp, what, paths[row["sha256"]], None
