"""Alerts, and all that happened to them."""

from fissura.store.tables.schema import COUNT, FLAG, NUMBER, TEXT, TIME, Table

# `number` counts a crack's alerts of one kind, and `notice` the times that these began to page.
# `paging` is now, waiting or no. An alert that does not page does so once its kind's measure
# is above `worse_above`. `change` says what the row did.
ALERTS = Table(
    "alerts",
    "corrected",
    ("structure", "crack", "kind", "number"),
    {
        "structure": TEXT,
        "crack": TEXT,
        "kind": TEXT,
        "number": COUNT,
        "state": TEXT,
        "change": TEXT,
        "paging": TEXT,
        "notice": COUNT,
        "since": TIME,
        "raised_at": TIME,
        "resolved_at": TIME,
        "reason": TEXT,
        "worse_above": NUMBER,
        "acknowledged_by": TEXT,
        "acknowledged_at": TIME,
        "note": TEXT,
        "simulated": FLAG,
    },
)
