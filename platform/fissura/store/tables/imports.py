"""What was imported or rejected. Other tables name an import in their `import_id` column."""

import pyarrow as pa

from fissura.store.tables.schema import COUNT, TEXT, TIME, Table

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
# For a file, `topic_id` is "" and the columns after it are empty. A message's `kind` is reading,
# tap or photo, and that of a stretch gone from the broker is lost. `headers` is MessagePack.
REJECTS = Table(
    "rejects",
    "corrected",
    ("source", "reason", "topic_id"),
    {
        "source": TEXT,
        "reason": TEXT,
        "topic_id": TEXT,
        "topic": TEXT,
        "partition": COUNT,
        "offset": COUNT,
        "kind": TEXT,
        "key": pa.binary(),
        "headers": pa.binary(),
        "payload": pa.binary(),
        "replayed": TIME,
    },
)
