"""What was imported. Rows of other tables name their import in an `import_id` column."""

from fissura.store.tables.schema import COUNT, TEXT, Table

# `structures`, and a logger file's `header` and column `mapping`, are JSON.
IMPORTS = Table(
    "imports",
    "corrected",
    ("import_id",),
    {
        "import_id": TEXT,
        "kind": TEXT,
        "source": TEXT,
        "structures": TEXT,
        "added": COUNT,
        "header": TEXT,
        "mapping": TEXT,
    },
)
WITHDRAWALS = Table("withdrawals", "once", ("import_id",), {"import_id": TEXT, "note": TEXT})
