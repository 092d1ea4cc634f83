"""The record of what was imported or ingested, by which it can be withdrawn."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow.compute as pc

from fissura.store.delta import Snapshot, withdrawn_ids
from fissura.store.home import Home
from fissura.store.tables import IMPORTS, Row
from fissura.store.writes import correct

_ID_DIGITS = 8


class Entry(NamedTuple):
    home: Home
    import_id: str
    added_before: int

    def record(self, added: int) -> None:
        if added:
            row = {"import_id": self.import_id, "added": self.added_before + added}
            correct(self.home, IMPORTS, [row])


def enter(
    home: Home, kind: str, source: str, content: bytes, structures: Iterable[str] = (), **more: str
) -> Entry:
    """Comes before the rows are stored, so that even a run that was stopped can be withdrawn.

    The id follows from what is imported and how. So doing it again adds no entry, unless the
    earlier one was withdrawn.
    """
    row = {
        "kind": kind,
        "source": source,
        "structures": json.dumps(sorted(set(structures))),
        **more,
    }
    digest, withdrawn = hashlib.sha256(repr(row).encode() + content), withdrawn_ids(home)
    while (import_id := digest.hexdigest()[:_ID_DIGITS]) in withdrawn:
        digest.update(b"again")
    known = Snapshot(home, IMPORTS).read(["added"], pc.field("import_id") == import_id)
    added = sum(known["added"].to_pylist())
    correct(home, IMPORTS, [row | {"import_id": import_id, "added": added}])
    return Entry(home, import_id, added)


def entries(home: Home, structure: str | None = None) -> list[Row]:
    """All, or those of one structure. Oldest first, each with whether it is `withdrawn`."""
    withdrawn = withdrawn_ids(home)
    own = pc.match_substring(pc.field("structures"), json.dumps(structure)) if structure else None
    return [
        row
        | {"structures": json.loads(row["structures"]), "withdrawn": row["import_id"] in withdrawn}
        for row in Snapshot(home, IMPORTS).read(None, own).sort_by("revision").to_pylist()
    ]
