"""Real series for the trend benchmarks, and their alarms."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.public import folder
from fissura.readings.columns import Columns
from fissura.readings.logger_files import read_logger_file
from fissura.trends.following import Setup, follow
from fissura.trends.series import DAY_S, TEMPERATURE, Series


def file(name: str) -> Path:
    return next(folder("sensors").glob(f"*/{name}.csv"))


def read(name: str, *drivers: str) -> Series:
    logged = read_logger_file(file(name).read_bytes(), name, name, Columns(drivers=drivers))
    return next(iter(logged.series().values()))


def alarm_days(series: Series, *kinds: str) -> np.ndarray:
    """Counted from the first reading."""
    alarms = follow(series, Setup()).now.fold.alarms
    return (np.array([a.time_s for a in alarms if a.kind in kinds]) - series["time_s"][0]) / DAY_S


def write(series: dict[str, Series], path: Path) -> Path:
    """A tidy file of these sensors."""
    frames = (
        pd.DataFrame(
            {
                "time": own["time_s"].astype("datetime64[s]"),
                "sensor": sensor,
                "opening_mm": own["mm"],
                TEMPERATURE: own[TEMPERATURE],
            }
        )
        for sensor, own in series.items()
    )
    pd.concat(frames).sort_values("time", kind="stable").to_csv(path, index=False)
    return path
