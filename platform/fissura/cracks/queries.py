"""What the command line, the dashboard and the metrics show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypedDict

import pyarrow.compute as pc

from fissura.alerts.listing import Alert, list_alerts
from fissura.cracks.evidence import Crack
from fissura.cracks.sources import Sources
from fissura.cracks.statuses import as_of, urgency
from fissura.store import views
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import ASSESSMENTS, FILES, READINGS, STRUCTURES, TABLES, Row


class Status(TypedDict):
    tables: dict[str, int]
    alerts: list[Alert]


@dataclass(frozen=True)
class Ranked:
    """A structure with the assessments of its cracks, most urgent first."""

    structure: str
    name: str | None
    confirmed: bool
    simulated: bool
    cracks: list[Row]

    @property
    def status(self) -> str:
        return str(self.cracks[0]["status"]) if self.cracks else "no_data"


def status(*, home: HomeLike = None) -> Status:
    """Row counts and unresolved alerts."""
    home = Home.at(home)
    return {"tables": row_counts(home), "alerts": list_alerts(home=home)}


def row_counts(home: Home) -> dict[str, int]:
    return {name: views.count(home, table) for name, table in TABLES.items()}


def assessments(home: Home) -> list[Row]:
    """Every crack's assessment as of now, most urgent first."""
    now = datetime.now(UTC)
    rows = [as_of(row, now) for row in Snapshot(home, ASSESSMENTS).read().to_pylist()]
    return sorted(rows, key=_rank)


def ranking(home: Home) -> list[Ranked]:
    """Every structure, in the order of its most urgent crack."""
    cracks = defaultdict(list)
    for row in assessments(home):
        cracks[row["structure"]].append(row)
    known = {row["structure"]: row for row in Snapshot(home, STRUCTURES).read().to_pylist()}
    ranked = [
        Ranked(
            structure,
            details.get("name"),
            structure in known,
            bool(details.get("simulated")) or any(row["simulated"] for row in cracks[structure]),
            cracks[structure],
        )
        for structure in [*cracks, *sorted(known.keys() - cracks.keys())]
        for details in [known.get(structure, {})]
    ]
    return sorted(ranked, key=lambda structure: urgency(structure.status))


def histories(home: Home, structures: Sequence[str] | None = None) -> Iterator[Crack]:
    """The cracks of these structures, or of all, with each gauge followed from its start."""
    sources = Sources(home)
    for structure in structures or sorted({row["structure"] for row in assessments(home)}):
        yield from sources.cracks([structure])


def holds_real_data(home: Home) -> bool:
    real = pc.field("simulated").is_null() | ~pc.field("simulated")
    tables = (STRUCTURES, FILES, READINGS)
    return any(len(Snapshot(home, table).read(["simulated"], real)) for table in tables)


def _rank(row: Row) -> tuple[int, float, float, str, str]:
    """Within a status, the nearest to its limit comes first, then the fastest."""
    used = (row["width_mm"] or 0) / row["limit_mm"] if row["limit_mm"] else 0
    rate = row["rate_mm_per_year"] or 0
    return urgency(row["status"]), -used, -rate, row["structure"], row["crack"]
