"""A home of many simulated structures, each with five thousand readings."""

import shutil
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import fissura
from fissura.cracks.refreshing import refresh
from fissura.media.archives import Upload
from fissura.readings.storing import store_readings
from fissura.store.home import Home
from fissura.store.tables import READINGS, TIME
from fissura.trends.series import DAY_S, YEAR_S

_READINGS_EACH = 5_000
_AT_ONCE = 250


def name(number: int) -> str:
    return f"S-{number:05}"


def midway() -> str:
    """The day in the middle of the readings."""
    return time.strftime("%F", time.gmtime(time.time() - _READINGS_EACH * 1800))


def add_to_copy(demo: Path, folder: Path, count: int) -> None:
    """Each has one hourly gauge, stored and assessed as any other's readings are.

    One in fifty is over its limit, and one in fifty has fallen silent.
    """
    shutil.copytree(demo, folder)
    home, rng = Home.at(folder), np.random.default_rng(0)
    places = rng.normal([48, 9], [2, 4], (count, 2))
    structures = ["structure,name,latitude,longitude,material"] + [
        f"{name(n)},Simulated bridge {n},{north:.5f},{east:.5f},reinforced"
        for n, (north, east) in enumerate(places)
    ]
    cracks = ["structure,crack,sensor,width_mm,limit_mm"] + [
        f"{name(n)},pier,cm-1,{0.15 if n % 50 else 0.4},0.3" for n in range(count)
    ]
    fissura.import_structures(Upload("structures.csv", "\n".join(structures).encode()), home=home)
    fissura.import_cracks(Upload("cracks.csv", "\n".join(cracks).encode()), home=home)
    for start in range(0, count, _AT_ONCE):
        gauges = [readings(n, rng, _READINGS_EACH) for n in range(count)[start:][:_AT_ONCE]]
        store_readings(home, pa.concat_tables(gauges).combine_chunks())
        refresh(home)


def readings(number: int, rng: np.random.Generator, count: int) -> pa.Table:
    last_s = time.time() // 3600 * 3600 - 20 * DAY_S * (number % 50 == 25)
    time_s = last_s - 3600 * np.arange(count)[::-1]
    celsius = 11 - 10 * np.cos(2 * np.pi * time_s / YEAR_S) - 3 * np.cos(2 * np.pi * time_s / DAY_S)
    celsius += rng.normal(0, 1, count)
    stated = {"structure": name(number), "sensor": "cm-1", "simulated": True}
    columns = {
        column: pa.repeat(pa.scalar(stated.get(column), kind), count)
        for column, kind in READINGS.columns.items()
    }
    columns["time"] = pa.array(time_s.astype("datetime64[s]")).cast(TIME)
    columns["opening_mm"] = (10 - 0.002 * celsius + rng.normal(0, 0.003, count)).round(4)
    columns["temperature_c"] = celsius.round(1)
    return pa.table(columns)
