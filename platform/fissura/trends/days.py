"""Readings gathered into days, less those that cannot be believed."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fissura.trends.series import DAY_S, DRIVER, TEMPERATURE, Array, Flags, Rows, Series, column
from fissura.trends.terms import LAG_DAYS

BELIEVABLE_C = (-45, 85)
LONGEST_TRAVEL_MM = 250

_LEAST_SPIKE_MM = 0.1
_SUNBURST_C = 2
_LONE_S = 20 * DAY_S


class Screened(NamedTuple):
    """For each reading, whether it can go into a trend and into a width, and why not."""

    for_trend: Flags
    for_width: Flags
    spike_mm: Array
    out_of_range: Flags
    bad_temperature: Flags

    def first(self, count: int) -> "Screened":
        columns: list[Any] = [values[:count] for values in self]
        return Screened(*columns)


def day_ends(time_s: Array, gaps_s: Array) -> tuple[Rows, Array]:
    """Where each finished day ends, and when that was known.

    A day is finished by the reading after which the next is due on another day, or else by the
    next day's first. So an inspector's reading is judged at once.
    """
    day = np.floor(time_s / DAY_S)
    expected = time_s + gaps_s >= (day + 1) * DAY_S
    last = np.flatnonzero(expected | (np.diff(day, append=day[-1:]) > 0))
    return last + 1, time_s[last + ~expected[last]]


def spacing_s(time_s: Array, earlier_s: Sequence[float] = ()) -> Array:
    """How far apart the readings are: the shorter of the last two gaps, which no outage sways."""
    gaps_s = np.diff(np.concatenate([[np.nan, np.nan], earlier_s, time_s]))
    return np.fmin(gaps_s[1:], gaps_s[:-1])[len(earlier_s) :]


def first_sound_mm(readings: Series) -> float:
    """The first reading that is no spike, or 0 if there is none."""
    time_s = readings["time_s"]
    if not len(time_s):
        return 0
    time_s = time_s[: np.searchsorted(time_s, time_s[0] + DAY_S)]
    ends, _ = day_ends(time_s, gaps_s := spacing_s(time_s))
    mm = readings["mm"][: ends[0] if len(ends) else len(time_s)]
    first_day = {"time_s": time_s[: len(mm)], "mm": mm - np.median(mm)}
    return float(mm[screen(first_day, np.zeros(1, int), gaps_s).for_trend.argmax()])


def screen(readings: Series, starts: Rows, gaps_s: Array) -> Screened:
    """`mm` is movement. Each day is screened by itself, so later readings change nothing."""
    mm, temperature = readings["mm"], column(readings, TEMPERATURE)
    counts = np.diff(starts, append=len(mm))
    first, last = np.repeat(starts, counts), np.repeat(starts + counts - 1, counts)
    rows = np.arange(len(mm))
    # Two readings on each side, mirrored at the day's ends.
    near = [first + np.abs(rows + shift - first) for shift in (-2, -1, 1, 2)]
    near = [np.maximum(last - np.abs(last - places), first) for places in near]

    def smooth(values: Array) -> Array:
        a, b, c, d = (values[places] for places in near)
        low = np.maximum(np.minimum(a, b), np.minimum(c, d))
        high = np.minimum(np.maximum(a, b), np.maximum(c, d))
        return np.clip(values, np.minimum(low, high), np.maximum(low, high))

    usual = smooth(mm)
    swing = np.maximum.reduceat(usual, starts) - np.minimum.reduceat(usual, starts)
    apart = np.abs(mm - usual) > np.repeat(np.maximum(2 * swing, _LEAST_SPIKE_MM), counts)
    apart &= last - first >= 7
    if apart.any():  # An hour of sun moves the thermometer too.
        warmth = np.fmax.reduceat(np.abs(temperature - smooth(temperature)), starts)
        sunny = np.repeat(warmth > _SUNBURST_C, counts) & (np.abs(mm - usual) < 1)
        apart &= ~sunny
    # At a day's ends it may as well be a step, which is for the days to show.
    edge = (rows - first < 2) | (last - rows < 2)
    out_of_range = np.abs(mm) > LONGEST_TRAVEL_MM

    bad = (temperature < BELIEVABLE_C[0]) | (temperature > BELIEVABLE_C[1])
    # Loggers correct openings by the thermistor, so one that jumps about takes them with it.
    broken = 4 * np.add.reduceat(bad, starts, dtype=int) >= counts
    steady = np.fmax.reduceat(temperature, starts) - np.fmin.reduceat(temperature, starts) < 1
    steady &= (counts >= 8) | (gaps_s[starts] > DAY_S / 8)
    spoilt = bad | np.repeat(broken, counts)
    sound = ~apart & ~out_of_range
    return Screened(
        sound & (~spoilt | np.repeat(steady, counts)),
        sound & ~spoilt,
        np.where(apart & ~edge, np.abs(mm - usual), 0),
        out_of_range,
        bad,
    )


def daily_means(readings: Series, starts: Rows, screened: Screened, gaps_s: Array) -> Series:
    """One row a day, with NaN for `mm` where no reading was sound."""
    counts = np.diff(starts, append=len(gaps_s))

    def total(values: Array | Flags) -> Array:
        return np.add.reduceat(values, starts, dtype=float)

    def mean(values: Array, among: Flags) -> Array:
        with np.errstate(invalid="ignore"):
            return total(np.where(among, values, 0)) / total(among)

    def extreme(how: np.ufunc, values: Array) -> Array:
        return np.asarray(how.reduceat(np.where(used, values, np.nan), starts))

    temperature = np.where(screened.for_width, column(readings, TEMPERATURE), np.nan)
    measured = np.isfinite(temperature)
    # Means of the opening and the temperature go together only if they are of the same readings.
    paired = 2 * total(measured) > total(screened.for_trend)
    measured &= np.repeat(paired, counts)
    used = np.where(np.repeat(paired, counts), measured, screened.for_trend)
    time_s, rows = readings["time_s"], np.arange(len(used), dtype=float)
    ends = [np.nan_to_num(extreme(how, rows)).astype(int) for how in (np.fmin, np.fmax)]
    days = {
        "time_s": time_s[starts] + mean(time_s - np.repeat(time_s[starts], counts), used),
        "mm": mean(readings["mm"], used),
        "swing_mm": extreme(np.fmax, readings["mm"]) - extreme(np.fmin, readings["mm"]),
        "covered_s": time_s[ends[1]] - time_s[ends[0]],
        "lone": (gaps_s[starts + counts - 1] > _LONE_S).astype(float),
        "misread": mean(screened.bad_temperature.astype(float), used),
        TEMPERATURE: mean(temperature, measured),
        # Stands for a lag of hours: the mean of lagged readings differs from theirs by this.
        "warming_c": temperature[ends[1]] - temperature[ends[0]],
    }
    for name in readings:
        if name.startswith(DRIVER):
            days[name] = mean(readings[name], used & np.isfinite(readings[name]))
    return days


class Warmth(msgspec.Struct):
    """The air's last temperature, and that of concrete which follows it with each lag."""

    time_s: float = 0
    air_c: float = 0
    lagged_c: list[float] = []

    def follow(self, days: Series) -> Series:
        """The lagged temperatures of these days. Across a gap, the air's changes evenly."""
        lagged = np.full((len(days["time_s"]), len(LAG_DAYS)), np.nan)
        measured = np.isfinite(days[TEMPERATURE])
        rows = []
        for time_s, air_c in zip(
            days["time_s"][measured].tolist(), days[TEMPERATURE][measured].tolist(), strict=True
        ):
            now = []
            for lag, before in zip(LAG_DAYS, self.lagged_c, strict=False):
                lags = (time_s - self.time_s) / (lag * DAY_S)
                behind = (air_c - self.air_c) / lags
                now.append(air_c - behind + (before - self.air_c + behind) * math.exp(-lags))
            self.time_s, self.air_c, self.lagged_c = time_s, air_c, now or [air_c] * len(LAG_DAYS)
            rows.append(self.lagged_c)
        if rows:
            lagged[measured] = rows
        return {f"lag_{lag}": lagged[:, place] for place, lag in enumerate(LAG_DAYS)}
