"""Crack widths from photos."""

import pyarrow as pa

from fissura.store.tables.media import FILE_KEY
from fissura.store.tables.schema import COUNT, NUMBER, TEXT, TIME, Table

# In pixels, so that a scale can be given or corrected later.
SURVEYS = Table(
    "surveys",
    "once",
    (*FILE_KEY, "model"),
    {
        "dataset": TEXT,
        "sha256": TEXT,
        "model": TEXT,
        "marker": COUNT,
        "latitude": NUMBER,
        "longitude": NUMBER,
        "probability": NUMBER,
        "survey": pa.binary(),
    },
)
MARKERS = Table(
    "markers",
    "corrected",
    ("structure", "crack"),
    {"structure": TEXT, "crack": TEXT, "marker": COUNT, "size_mm": NUMBER},
)
WIDTHS = Table(
    "widths",
    "derived",
    FILE_KEY,
    {
        "dataset": TEXT,
        "sha256": TEXT,
        "path": TEXT,
        "status": TEXT,
        "structure": TEXT,
        "crack": TEXT,
        "marker": COUNT,
        "latitude": NUMBER,
        "longitude": NUMBER,
        "time": TIME,
        "measured_at": TIME,
        "model": TEXT,
        "mm_per_px": NUMBER,
        "cracks": COUNT,
        "length_mm": NUMBER,
        "width_px": NUMBER,
        "width_mm": NUMBER,
        "uncertainty_mm": NUMBER,
        "finest_limit_mm": NUMBER,
        "limited_by": TEXT,
        "too": TEXT,
        "baseline": TEXT,
        "change_mm": NUMBER,
        "change_uncertainty_mm": NUMBER,
        "basis": TEXT,
    },
)
