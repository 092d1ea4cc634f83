"""Simulated stable cracks of many kinds, to which growth, steps or faults can be added."""

import numpy as np
from scipy.signal import lfilter

from fissura.trends.series import DAY_S, TEMPERATURE, Array, Series

_START_DAY = 14_610  # 2010-01-01


def stable_crack(
    seed: int, days: float, per_day: float = 4, wander_mm: float | None = None
) -> Series:
    """It follows the air with a lag of 2 hours to 20 days, by 0.003 to 0.03 mm a degree.

    Its noise wanders by 0.003 to 0.04 mm with a memory of 3 to 60 days, and scatters by 0.001 to
    0.01 mm. It begins on any day of the year.
    """
    rng = np.random.default_rng(seed)
    day = np.arange(0, days, 1 / per_day) + rng.integers(365)

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    def wander(memory_days: float, sd: float) -> Array:
        kept = np.exp(-1 / per_day / memory_days)
        shocks = rng.normal(0, sd * np.sqrt(1 - kept**2), len(day))
        return np.asarray(lfilter([1], [1, -kept], shocks, zi=[kept * rng.normal(0, sd)])[0])

    year_c, day_c, kept = (
        rng.uniform(6, 14),
        rng.uniform(2, 6),
        np.exp(-1 / per_day / between(0.1, 20)),
    )
    mm_per_c, memory_days, sd_mm = between(0.003, 0.03), between(3, 60), between(0.003, 0.04)
    scatter_mm = between(0.001, 0.01)
    air = 10 - year_c * np.cos(2 * np.pi * day / 365.25) + day_c * np.sin(2 * np.pi * day)
    air += wander(4, 3)
    concrete = lfilter([1 - kept], [1, -kept], air - air[0])
    mm = wander(memory_days, sd_mm if wander_mm is None else wander_mm) - mm_per_c * concrete
    return {
        "time_s": np.round((_START_DAY + day) * DAY_S),
        "mm": np.round(12 + mm + rng.normal(0, scatter_mm, len(day)), 4),
        TEMPERATURE: np.round(air + rng.normal(0, 0.2, len(day)), 2),
    }
