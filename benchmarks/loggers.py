"""Simulated logger files of any length."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

SENSORS, CHANNELS = 1000, ("Pier", "Deck", "Span")
_END_S = 1_767_225_600  # 2026-01-01
_AT_ONCE = 500_000


def tidy(path: Path, rows: int) -> Path:
    """Quarter-hourly readings of many sensors, a row each, in time order."""
    names = pa.array([f"cm-{number}" for number in range(SENSORS)])

    def columns(row: np.ndarray) -> dict[str, object]:
        time_s = _END_S - (rows - row - 1) // SENSORS * 900
        mm, celsius = _gauge(time_s, row % SENSORS)
        sensor = names.take(row % SENSORS)
        return {
            "time": _times(time_s),
            "sensor": sensor,
            "opening_mm": mm,
            "temperature_c": celsius,
        }

    return _write(path, rows, columns)


def wide(path: Path, rows: int) -> Path:
    """One logger's download: three gauges and their thermistors, every ten seconds."""

    def columns(row: np.ndarray) -> dict[str, object]:
        time_s = _END_S - (rows - row) * 10
        found = {"time": _times(time_s), "record": row, "battery_v": 12 + row % 97 / 100}
        for number, channel in enumerate(CHANNELS):
            found[f"Disp_{channel}_mm"], found[f"Temp_{channel}_C"] = _gauge(time_s, number)
        return found

    return _write(path, rows, columns)


def _times(time_s: np.ndarray) -> np.ndarray:
    return time_s.astype("datetime64[s]")


def _gauge(time_s: np.ndarray, number: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    noise = np.random.default_rng([time_s[0], np.max(number)]).normal(size=(2, len(time_s)))
    turns = 2 * np.pi * time_s / 86_400
    celsius = 11 - 9 * np.cos(turns / 365.25) - 4 * np.cos(turns) + noise[0] / 2
    mm = 2 + number / 100 - celsius / 200 + noise[1] / 500
    return mm.round(4), celsius.round(2)


def _write(path: Path, rows: int, columns: Callable[[np.ndarray], dict[str, object]]) -> Path:
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as file:
        file.write(",".join(columns(np.arange(1))).encode() + b"\n")
        for start in range(0, rows, _AT_ONCE):
            piece = pa.table(columns(np.arange(start, min(start + _AT_ONCE, rows))))
            pyarrow.csv.write_csv(piece, file, options)
    return path
