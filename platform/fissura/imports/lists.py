"""Storing the rows of an owner's table as one import."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

import msgspec

from fissura.cracks.refreshing import refresh
from fissura.cracks.register.tables import Listed
from fissura.imports.ledger import enter
from fissura.store.home import Home
from fissura.store.tables import Row, Table
from fissura.store.writes import Reject, add_rejects, correct


class ImportedList(TypedDict):
    """`added` counts rows that were new or changed, and `duplicates` the others."""

    added: int
    duplicates: int
    import_id: str | None
    notes: list[str]
    rejected: list[Reject]
    understood: NotRequired[list[Row]]


def store_list(
    home: Home,
    kind: str,
    listed: Listed,
    content: bytes,
    tables: Mapping[Table, list[Row]],
    dry_run: bool,
) -> ImportedList:
    """The first table has a row for each line. The others' keys may extend its key."""
    main, rows = next(iter(tables.items()))
    notes = list(dict.fromkeys(listed.notes)) + [f"{listed.name} holds no {kind}."] * (not rows)
    result = ImportedList(
        added=0, duplicates=0, import_id=None, notes=notes, rejected=listed.rejected
    )
    if dry_run:
        result["understood"] = msgspec.to_builtins([row for own in tables.values() for row in own])
        return result
    add_rejects(home, listed.rejected)
    if not rows:
        return result
    entry = enter(home, kind, listed.name, content, (row["structure"] for row in rows))
    changed = {
        tuple(row.get(name) for name in main.key)
        for table, own in tables.items()
        for row in correct(home, table, [row | {"import_id": entry.import_id} for row in own])
    }
    result["added"] = len(changed & {tuple(row[name] for name in main.key) for row in rows})
    result["duplicates"], result["import_id"] = len(rows) - result["added"], entry.import_id
    entry.record(result["added"])
    refresh(home)
    return result
