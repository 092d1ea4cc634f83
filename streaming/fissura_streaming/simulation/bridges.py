"""Simulated bridges. A reading depends only on its gauge and time, so a replay repeats it."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from fissura.trends.series import DAY_S, YEAR_S
from fissura_streaming.messages import Reading

_HISTORY_S = 730 * DAY_S
_INTERVAL_S = 6 * 3600


@dataclass(frozen=True)
class SimulatedGauge:
    structure: str
    crack: str
    sensor: str
    width_mm: float
    limit_mm: float
    mm_per_degree: float
    growth_mm_per_year: float = 0
    dead_for_days: int = 0


NAMES = {
    "SIM-1": "Simulated river viaduct",
    "SIM-2": "Simulated motorway overpass",
    "SIM-3": "Simulated harbour bridge",
    "SIM-4": "Simulated rail underpass",
    "SIM-5": "Simulated footbridge",
    "SIM-6": "Simulated retaining wall",
}
GAUGES = (
    SimulatedGauge("SIM-1", "pier-2", "cm-1", 0.20, 0.30, -0.002, growth_mm_per_year=0.12),
    SimulatedGauge("SIM-1", "deck-north", "cm-2", 0.12, 0.30, -0.001),
    SimulatedGauge("SIM-2", "girder-3", "cm-1", 0.12, 0.40, -0.002, growth_mm_per_year=0.07),
    SimulatedGauge("SIM-3", "abutment-east", "cm-1", 0.25, 0.60, -0.007),
    SimulatedGauge("SIM-4", "soffit", "cm-1", 0.15, 0.30, -0.002, dead_for_days=45),
    SimulatedGauge("SIM-5", "landing", "cm-1", 0.10, 0.30, -0.0005),
)
# Structure, crack, and the width that its simulated taps and photo are made with.
INSPECTED = (("SIM-6", "panel-4", 6.47), ("SIM-6", "panel-9", 0))


def history(now_s: float) -> Iterator[Reading]:
    """Every gauge's readings of the last two years, four a day."""
    last_s = int(now_s) // _INTERVAL_S * _INTERVAL_S
    for age_s in range(_HISTORY_S, -1, -_INTERVAL_S):
        alive = (gauge for gauge in GAUGES if age_s >= gauge.dead_for_days * DAY_S)
        yield from (_reading(gauge, last_s - age_s) for gauge in alive)


def live(now_s: float) -> list[Reading]:
    return [_reading(gauge, int(now_s)) for gauge in GAUGES if not gauge.dead_for_days]


def _reading(gauge: SimulatedGauge, time_s: int) -> Reading:
    name = f"{gauge.structure}/{gauge.sensor}"
    opening_mm = (
        random.Random(name).uniform(5, 20)  # A gauge's zero is wherever it was mounted.
        + gauge.mm_per_degree * _air_c(gauge.structure, time_s - 3 * 3600)
        + gauge.growth_mm_per_year * time_s / YEAR_S
        + 0.003 * _wander(name, time_s / (10 * DAY_S))
        + 0.002 * _wander(name, time_s)
    )
    return Reading(
        gauge.structure,
        gauge.sensor,
        datetime.fromtimestamp(time_s, UTC),
        round(opening_mm, 4),
        round(_air_c(gauge.structure, time_s), 1),
        simulated=True,
    )


def _air_c(place: str, time_s: float) -> float:
    season = -10 * math.cos(2 * math.pi * (time_s - 20 * DAY_S) / YEAR_S)
    day = -3 * math.cos(2 * math.pi * (time_s - 3 * 3600) / DAY_S)
    return 11 + season + day + 3 * _wander(place, time_s / (4 * DAY_S))


def _wander(name: str, position: float) -> float:
    """Noise that runs straight between normal draws at whole positions."""
    whole, part = divmod(position, 1)
    before, after = (random.Random(f"{name} {whole + n}").gauss() for n in (0, 1))
    return before + part * (after - before)
