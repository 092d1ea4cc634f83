"""The tables of a home: their columns, and the key that identifies a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

Row = dict[str, Any]

TEXT = pa.string()
NUMBER = pa.float64()
COUNT = pa.int64()
FLAG = pa.bool_()
TIME = pa.timestamp("us", "UTC")

# `revision` is the Delta version that added the row. It orders corrections without trusting clocks.
STAMP = {"revision": COUNT, "recorded_at": TIME, "recorded_by": TEXT}


@dataclass(frozen=True)
class Table:
    """One Delta table.

    `kind` says what a second row with the same key means. There is none in `features` or `once`
    tables. In a `corrected` table it is a correction, and both stay. In a `derived` table it
    replaces the first, or removes it if it has no `status`.
    """

    name: str
    kind: Literal["features", "once", "corrected", "derived"]
    key: tuple[str, ...]
    columns: Mapping[str, pa.DataType]

    @property
    def schema(self) -> pa.Schema:
        # Workers write feature files before the commit, and with it the revision, is known.
        return pa.schema({**self.columns, **({} if self.kind == "features" else STAMP)})

    @property
    def repeats_keys(self) -> bool:
        return self.kind in ("corrected", "derived")

    def rows(self, rows: Sequence[Row]) -> pa.Table:
        return pa.Table.from_pylist(list(rows), pa.schema(self.columns))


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

FILE_KEY = ("dataset", "sha256")
FILES = Table(
    "files",
    "corrected",
    FILE_KEY,
    {
        "dataset": TEXT,
        "sha256": TEXT,
        "kind": TEXT,
        "path": TEXT,
        "label": TEXT,
        "group": TEXT,
        "structure": TEXT,
        "crack": TEXT,
        "time": TIME,
        "simulated": FLAG,
    },
)
TAPS = Table(
    "taps",
    "features",
    (*FILE_KEY, "tap"),
    {
        "dataset": TEXT,
        "sha256": TEXT,
        "tap": COUNT,
        "onset_s": NUMBER,
        "peak": NUMBER,
        "window": pa.binary(),
        "mfcc": pa.list_(pa.float32()),
        "settings": TEXT,
    },
)
PHOTOS = Table(
    "photos",
    "features",
    FILE_KEY,
    {
        "dataset": TEXT,
        "sha256": TEXT,
        "width_px": COUNT,
        "height_px": COUNT,
        "tiles": COUNT,
        "original": pa.binary(),
        "spectra": pa.binary(),
        "settings": TEXT,
    },
)
FEATURES = {"tap": TAPS, "photo": PHOTOS}

FINDINGS = Table(
    "findings",
    "once",
    (*FILE_KEY, "tap", "model"),
    {
        "dataset": TEXT,
        "sha256": TEXT,
        "tap": COUNT,
        "model": TEXT,
        "label": TEXT,
        "probability": NUMBER,
        "damaged": FLAG,
        "unfamiliar": FLAG,
        "estimated_width_mm": NUMBER,
        "estimated_low_mm": NUMBER,
        "estimated_high_mm": NUMBER,
    },
)
PROMOTIONS = Table("promotions", "corrected", ("kind",), {"kind": TEXT, "model": TEXT})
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
REJECTS = Table(
    "rejects",
    "once",
    ("source", "reason"),
    {"source": TEXT, "reason": TEXT, "payload": pa.binary()},
)

TABLES = {
    table.name: table
    for table in (
        STRUCTURES,
        CRACKS,
        SENSORS,
        READINGS,
        FILES,
        TAPS,
        PHOTOS,
        FINDINGS,
        PROMOTIONS,
        ASSESSMENTS,
        REJECTS,
    )
}
