"""What the command line, the dashboard and the metrics show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import TypedDict

import pyarrow.compute as pc

from fissura.alerts.listing import Alert, list_alerts
from fissura.cracks.evidence import Crack
from fissura.cracks.sources import Sources, in_lots
from fissura.cracks.worklist import as_of_now, ranked_cracks, worklist
from fissura.store import views
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FILES, READINGS, STRUCTURES, TABLES, Row


class Status(TypedDict):
    tables: dict[str, int]
    alerts: list[Alert]


@dataclass(frozen=True)
class Ranked:
    """A structure with the assessments of its cracks, most urgent first."""

    structure: str
    name: str | None
    status: str
    confirmed: bool
    simulated: bool
    cracks: list[Row]


def status(*, home: HomeLike = None) -> Status:
    """Row counts and unresolved alerts."""
    home = Home.at(home)
    return {"tables": row_counts(home), "alerts": list_alerts(home=home)}


def row_counts(home: Home) -> dict[str, int]:
    return {name: views.count(home, table) for name, table in TABLES.items()}


def assessments(home: Home, structures: Sequence[str] | None = None) -> list[Row]:
    """The assessments of these structures' cracks, or of all, as of now and most urgent first."""
    return as_of_now(ranked_cracks(home, structures))


def ranking(home: Home, structures: Sequence[str] | None = None) -> list[Ranked]:
    """These structures, or all, in the order of their most urgent cracks."""
    cracks = defaultdict(list)
    for row in assessments(home, structures):
        cracks[row["structure"]].append(row)
    listed = worklist(home, structures).select([field.name for field in fields(Ranked)][:-1])
    return [Ranked(**row, cracks=cracks[row["structure"]]) for row in listed.to_pylist()]


def histories(home: Home) -> Iterator[Crack]:
    """Every crack, with each gauge's days from its start."""
    every = sorted({row["structure"] for row in assessments(home)})
    sources = Sources(home)
    return (crack for lot in in_lots(every) for crack in sources.cracks(lot))


def history_of(home: Home, structure: str, crack: str) -> Crack | None:
    """As `histories`, for one crack, and with its gauges' readings."""
    cracks = Sources(home).cracks([structure], crack, whole=True)
    return next((one for one in cracks if one.crack == crack), None)


def holds_real_data(home: Home) -> bool:
    real = pc.field("simulated").is_null() | ~pc.field("simulated")
    tables = (STRUCTURES, FILES, READINGS)
    return any(len(Snapshot(home, table).read(["simulated"], real)) for table in tables)
