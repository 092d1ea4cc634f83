"""Columns of numbers that share a time axis: a gauge's readings, or their means for each day."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

DAY_S = 86_400
YEAR_S = 365.25 * DAY_S
TEMPERATURE = "temperature_c"
DRIVER = "driver:"

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
# Every series has `time_s`, in seconds since 1970 and rising, and `mm`. A gap is NaN.
Series = dict[str, Array]


def empty() -> Series:
    return {"time_s": np.empty(0), "mm": np.empty(0)}


def length(series: Series) -> int:
    return len(series["time_s"])


def take(series: Series, rows: slice | NDArray[Any]) -> Series:
    return {name: values[rows] for name, values in series.items()}


def column(series: Series, name: str) -> Array:
    return series[name] if name in series else np.full(length(series), np.nan)


def joined(parts: Sequence[Series]) -> Series:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: np.concatenate([column(part, name) for part in parts]) for name in names}


def causes(series: Series) -> list[str]:
    """The columns that may explain reversible movement."""
    return sorted(name for name in series if name == TEMPERATURE or name.startswith(DRIVER))


def moment(time_s: float) -> datetime:
    return datetime.fromtimestamp(time_s, UTC)
