"""Structures, their cracks and gauges, and what is made of them."""

import pyarrow as pa

from fissura.store.tables.schema import COUNT, FLAG, NUMBER, TEXT, TIME, Table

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
        "deck_material": TEXT,
        "exposure": TEXT,
        "standard": TEXT,
        "zone": TEXT,
        "state": TEXT,
        "year_built": COUNT,
        "condition": TEXT,
        "deck_rating": COUNT,
        "superstructure_rating": COUNT,
        "substructure_rating": COUNT,
        "culvert_rating": COUNT,
        "flag": TEXT,
        "simulated": FLAG,
        "import_id": TEXT,
    },
)
CRACKS = Table(
    "cracks",
    "corrected",
    ("structure", "crack"),
    {
        "structure": TEXT,
        "crack": TEXT,
        "element": TEXT,
        "material": TEXT,
        "exposure": TEXT,
        "standard": TEXT,
        "limit_mm": NUMBER,
        "warning_mm": NUMBER,
        "import_id": TEXT,
    },
)
SENSORS = Table(
    "sensors",
    "corrected",
    ("structure", "sensor"),
    {
        "structure": TEXT,
        "sensor": TEXT,
        "crack": TEXT,
        "installed_width_mm": NUMBER,
        "import_id": TEXT,
    },
)
# A reading has an opening or, from a vibrating wire that the logger does not convert, digits.
READINGS = Table(
    "readings",
    "once",
    ("structure", "sensor", "time"),
    {
        "structure": TEXT,
        "sensor": TEXT,
        "time": TIME,
        "opening_mm": NUMBER,
        "digits": NUMBER,
        "temperature_c": NUMBER,
        "drivers": TEXT,
        "simulated": FLAG,
        "import_id": TEXT,
    },
)
# An event is about a sensor or about a crack. The other is "".
EVENTS = Table(
    "events",
    "corrected",
    ("structure", "crack", "sensor", "time", "kind"),
    {
        "structure": TEXT,
        "crack": TEXT,
        "sensor": TEXT,
        "time": TIME,
        "kind": TEXT,
        "whole_day": FLAG,
        "width_mm": NUMBER,
        "factor": NUMBER,
        "zero": NUMBER,
        "quadratic": NUMBER,
        "mm_per_c": NUMBER,
        "replacement": TEXT,
        "note": TEXT,
        "import_id": TEXT,
    },
)

CHECKPOINTS = Table(
    "checkpoints",
    "derived",
    ("structure", "sensor"),
    {
        "structure": TEXT,
        "sensor": TEXT,
        "status": TEXT,
        "simulated": FLAG,
        "basis": TEXT,
        "checkpoint": pa.binary(),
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
        "warning_mm": NUMBER,
        "limit_source": TEXT,
        "limit_assumed": FLAG,
        "trend": TEXT,
        "rate_mm_per_year": NUMBER,
        "rate_low": NUMBER,
        "rate_high": NUMBER,
        "reaches_limit": TIME,
        "reaches_limit_earliest": TIME,
        "reaches_limit_latest": TIME,
        "over_limit_since": TIME,
        "growing_since": TIME,
        "step_since": TIME,
        "over_warning_since": TIME,
        "damage_found_since": TIME,
        "sensor_fault_since": TIME,
        "no_data_since": TIME,
        "closing_since": TIME,
        "peak_width_mm": NUMBER,
        "last_step": TIME,
        "last_damage": TIME,
        "sparkline": pa.binary(),
        "confirmed": FLAG,
        "simulated": FLAG,
    },
)
