"""Recordings and photos, their features, and what models find in them."""

import pyarrow as pa

from fissura.store.tables.schema import COUNT, FLAG, NUMBER, TEXT, TIME, Table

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
        "mm_per_px": NUMBER,
        "simulated": FLAG,
        "import_id": TEXT,
    },
)
# What a file held when it last had this `stamp`, which changes with it. It saves reading it again.
STAMPS = Table(
    "stamps", "once", ("dataset", "stamp"), {"dataset": TEXT, "stamp": TEXT, "sha256": TEXT}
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
# A person's verdict on a file's content, and what a model had said. No label takes it back.
REVIEWS = Table(
    "reviews",
    "corrected",
    ("sha256",),
    {"sha256": TEXT, "label": TEXT, "damaged": FLAG, "model": TEXT, "model_label": TEXT},
)
# The names that have been given out, so that two runs never publish under one.
MODEL_NAMES = Table("model_names", "once", ("model",), {"model": TEXT})
PROMOTIONS = Table("promotions", "corrected", ("kind",), {"kind": TEXT, "model": TEXT})
