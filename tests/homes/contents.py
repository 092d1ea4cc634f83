"""What a home holds, as its users see it."""

import hashlib
from pathlib import Path

from fissura.store import views
from fissura.store.tables import TABLES

HOMES = Path(__file__).parent


def digests(home, name):
    """One for each column, so that a later version may add columns."""
    table = TABLES[name]
    rows = [row for piece in views.batches(home, table) for row in piece.to_pylist()]
    rows.sort(key=lambda row: [row[column] for column in table.key])
    columns = {column: [str(row[column]) for row in rows] for column in table.schema.names}
    return {"rows": len(rows)} | {
        column: hashlib.sha256("\n".join(values).encode()).hexdigest()[:12]
        for column, values in columns.items()
    }
