"""How soon growth is caught, how often an alarm is false, and whether the interval is honest."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks import gauges
from benchmarks.public import row
from fissura.trends.following import Setup, follow
from fissura.trends.series import DAY_S, TEMPERATURE, YEAR_S, Series, moment
from fissura_streaming.simulation.cracks import stable_crack

ROCK = ("brezno", "smrekovec")
ROCK_ONSETS = [365 + 8 * n for n in range(20)]
CRACKS = 1000


def _smooth(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    wander = gaussian_filter1d(rng.normal(size=1500), 15)
    return np.interp(days, np.arange(1500), 0.02 * wander / wander.std())


def _walk(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.cumsum(rng.normal(0, 0.02 * np.sqrt(days[1] / 365.25), len(days)))


# Kinds of noise that the model does not have, on top of the cracks' own.
_HARDER = {"with smooth waves of 0.02 mm": _smooth, "with a walk of 0.02 mm a year": _walk}


def main(_: Path) -> None:
    print("\n| series | mm a year | median days | slowest | missed | false, growing / closing |")
    dam = gauges.read("dam", "water_level_m")
    for name in ROCK:
        for rate in (1, 5):
            _ramps(name, gauges.read(name), rate, ROCK_ONSETS)
    _ramps("dam", dam, 1, [5 * 365 + 100 * n for n in range(20)])

    print("\n| series | alarms other than sensor faults |")
    for name in (*ROCK, "anomaly", "thermal", "intervention"):
        alarms = follow(gauges.read(name), Setup()).now.fold.alarms
        listed = (
            f"{a.kind} {moment(a.time_s):%F %H:%M}" for a in alarms if a.kind != "sensor_fault"
        )
        row(name, ", ".join(listed) or "none")
    for name, series in (("dam", dam), ("dam, without its water level", gauges.read("dam"))):
        row(
            name,
            {kind: len(gauges.alarm_days(series, kind)) for kind in ("growing", "closing", "step")},
        )

    print("\n| simulated cracks | years | growing, closing, step, fault in ten years | covered |")
    _stable("as they are", range(10_000, 10_000 + CRACKS), lambda days, rng: 0)
    for name, more in _HARDER.items():
        _stable(name, range(20_000, 20_000 + CRACKS // 5), more)


def _ramps(name: str, series: Series, mm_per_year: float, onsets: list[int]) -> None:
    days, delays = (series["time_s"] - series["time_s"][0]) / DAY_S, []
    for onset in onsets:
        grown = series["mm"] + mm_per_year * np.maximum(days - onset, 0) / 365.25
        late = gauges.alarm_days(series | {"mm": grown}, "growing") - onset
        delays.append(min(late[late > 0], default=np.inf))
    false = [(gauges.alarm_days(series, k) > onsets[0]).sum() for k in ("growing", "closing")]
    figures = (
        f"{figure:.0f}" for figure in (np.median(delays), max(delays), np.isinf(delays).sum())
    )
    row(name, mm_per_year, *figures, f"{false[0]} / {false[1]}")


def _stable(
    name: str, seeds: range, more: Callable[[np.ndarray, np.random.Generator], Any]
) -> None:
    """Two to four years each, read 1, 4 or 24 times a day. One in five has no temperature."""
    raised: Counter[str] = Counter()
    years = covered = 0.0
    for seed in seeds:
        series = stable_crack(seed, 730 + seed % 731, (1, 4, 24)[seed % 3])
        days = (series["time_s"] - series["time_s"][0]) / DAY_S
        series["mm"] += more(days, np.random.default_rng(seed))
        if seed % 5 == 0:
            del series[TEMPERATURE]
        fold = follow(series, Setup()).now.fold
        raised.update(alarm.kind for alarm in fold.alarms)
        years += np.ptp(series["time_s"]) / YEAR_S
        covered += fold.growth.rate.low <= 0 <= fold.growth.rate.high
    kinds = ("growing", "closing", "step", "sensor_fault")
    rates = ", ".join(f"{10 * raised[kind] / years:.2f}" for kind in kinds)
    row(f"{len(seeds)}, {name}", f"{years:.0f}", rates, f"{covered / len(seeds):.1%}")
