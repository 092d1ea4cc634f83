"""What one gauge costs: its space, its first assessment, and assessing each hour's reading."""

import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import portfolios
from fissura.cracks.refreshing import refresh
from fissura.readings.storing import store_readings
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import ASSESSMENTS, CHECKPOINTS, READINGS

_GAUGES, _HOURS, _LIVE_HOURS = 1000, 10_000, 3


def main(scratch: Path) -> None:
    home, rng = Home(scratch / "home"), np.random.default_rng(0)
    gauges = [portfolios.readings(number, rng, _HOURS) for number in range(_GAUGES)]
    history = _HOURS - _LIVE_HOURS
    for start in range(0, _GAUGES, 250):
        some = [gauge[:history] for gauge in gauges[start : start + 250]]
        store_readings(home, pa.concat_tables(some).combine_chunks())
    print(f"First assessment of {history:,} hourly readings: {_assessed_ms(home):.1f} ms a gauge")
    for table, count, each in (
        (READINGS, _GAUGES * history, "reading"),
        (CHECKPOINTS, _GAUGES, "gauge"),
        (ASSESSMENTS, _GAUGES, "gauge"),
    ):
        size = sum(part.size for part in Snapshot(home, table).parts)
        print(f"{table.name}: {size / count:,.1f} bytes a {each}")
    for hour in range(history, _HOURS):
        store_readings(home, pa.concat_tables(g[hour : hour + 1] for g in gauges).combine_chunks())
        print(f"One more reading of each: {_assessed_ms(home):.1f} ms a gauge")


def _assessed_ms(home: Home) -> float:
    start = time.perf_counter()
    refresh(home)
    return 1000 * (time.perf_counter() - start) / _GAUGES
