"""Structures, their cracks and gauges, and what is made of them."""

from fissura.store.tables.schema import FLAG, NUMBER, TEXT, TIME, Table

STRUCTURES = Table(
    "structures",
    "corrected",
    ("structure",),
    {
        "structure": TEXT,
        "name": TEXT,
        "latitude": NUMBER,
        "longitude": NUMBER,
        "material": TEXT,
        "exposure": TEXT,
        "simulated": FLAG,
    },
)
CRACKS = Table(
    "cracks",
    "corrected",
    ("structure", "crack"),
    {"structure": TEXT, "crack": TEXT, "limit_mm": NUMBER},
)
SENSORS = Table(
    "sensors",
    "corrected",
    ("structure", "sensor"),
    {"structure": TEXT, "sensor": TEXT, "crack": TEXT, "installed_width_mm": NUMBER},
)
READINGS = Table(
    "readings",
    "once",
    ("structure", "sensor", "time"),
    {
        "structure": TEXT,
        "sensor": TEXT,
        "time": TIME,
        "opening_mm": NUMBER,
        "temperature_c": NUMBER,
        "drivers": TEXT,
        "simulated": FLAG,
    },
)

ASSESSMENTS = Table(
    "assessments",
    "derived",
    ("structure", "crack"),
    {
        "structure": TEXT,
        "crack": TEXT,
        "status": TEXT,
        "reasons": TEXT,
        "sensor": TEXT,
        "last_seen": TIME,
        "movement_mm": NUMBER,
        "width_mm": NUMBER,
        "limit_mm": NUMBER,
        "trend": TEXT,
        "rate_mm_per_year": NUMBER,
        "rate_low": NUMBER,
        "rate_high": NUMBER,
        "over_limit_since": TIME,
        "growing_since": TIME,
        "no_data_since": TIME,
        "confirmed": FLAG,
        "simulated": FLAG,
    },
)
