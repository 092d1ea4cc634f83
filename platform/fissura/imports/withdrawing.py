"""Taking back a mistaken import or ingest. Its rows stay stored, and are hidden."""

from pathlib import PurePath
from typing import TypedDict

from fissura.cracks.refreshing import refresh
from fissura.errors import FissuraError
from fissura.imports.ledger import entries
from fissura.readings.by_hand import read_as_widths
from fissura.store.home import Home, HomeLike
from fissura.store.tables import WITHDRAWALS, Row
from fissura.store.writes import add_new


class Import(TypedDict):
    import_id: str
    kind: str
    source: str
    structures: list[str]
    added: int
    time: str
    by: str
    withdrawn: bool


class Withdrawn(TypedDict):
    import_id: str
    hidden: int
    notes: list[str]


def list_imports(*, home: HomeLike = None) -> list[Import]:
    """Every import and ingest, oldest first."""
    return [
        Import(
            import_id=row["import_id"],
            kind=row["kind"],
            source=row["source"],
            structures=row["structures"],
            added=row["added"],
            time=row["recorded_at"].isoformat(),
            by=row["recorded_by"],
            withdrawn=row["withdrawn"],
        )
        for row in entries(Home.at(home))
    ]


def withdraw(which: str, *, note: str | None = None, home: HomeLike = None) -> Withdrawn:
    """Hide what an import added, and undo what it changed. `which` is its id or its file's name."""
    home = Home.at(home)
    every = entries(home)
    entry = _find(every, which)
    row = {"import_id": entry["import_id"], "note": note}
    new = add_new(home, WITHDRAWALS, WITHDRAWALS.rows([row]))
    if entry["kind"] == "readings":
        read_as_widths(home, entry["structures"])
    refresh(home)
    later = [
        other["source"]
        for other in every[every.index(entry) + 1 :]
        if other["kind"] == entry["kind"] and not other["withdrawn"]
        if entry["kind"] == "ingest" or {*other["structures"]} & {*entry["structures"]}
    ]
    notes = [f"If these later ones repeated its rows, import them again: {', '.join(later)}."]
    return Withdrawn(
        import_id=entry["import_id"],
        hidden=entry["added"] * new,
        notes=notes * bool(later) if new else ["It was withdrawn already."],
    )


def _find(every: list[Row], which: str) -> Row:
    named = [row for row in every if PurePath(row["source"]).name == PurePath(which).name]
    live = [row for row in named if not row["withdrawn"]]
    found = [row for row in every if row["import_id"] == which] or live or named[-1:]
    found = [row for row in found if row["added"]] or found
    if not found:
        raise FissuraError(f"No import has the id or file {which!r}. `fissura imports` lists them.")
    if found[1:]:
        ids = ", ".join(row["import_id"] for row in found)
        raise FissuraError(f"{which} was imported {len(found)} times. Name one by its id: {ids}.")
    return found[0]
