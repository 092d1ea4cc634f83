"""Telling a sensor that is stuck, spiking, impossible or silent from a crack that moves."""

import math
import statistics

import msgspec
import numpy as np

from fissura.trends.alarms import Alarm
from fissura.trends.days import LONGEST_TRAVEL_MM, Screened
from fissura.trends.series import DAY_S, TEMPERATURE, Rows, Series, moment

_CLEAN_DAYS = 7  # Days with sound readings that end a fault.
_STUCK_SURPRISE = 25  # Minus the log of the chance of so many equal readings.
_NEVER_MOVED = (60 * DAY_S, 50)  # Seconds and readings.


def patience_s(recent_gaps_s: list[float]) -> float:
    """How long a silence may last. One reading is taken for an inspector's, of twice a year."""
    usual_s = statistics.median(recent_gaps_s[-9:]) if recent_gaps_s else 183 * DAY_S
    if usual_s >= 0.9 * DAY_S and len(recent_gaps_s) > 1:  # Visits come in spells.
        usual_s = max(usual_s, sorted(recent_gaps_s)[-2] / 2)
    return max(3 * usual_s, 2 * DAY_S)


class Health(msgspec.Struct):
    """A sensor's recent habits, and the fault that it has now."""

    fault: Alarm | None = None
    clean_days: int = 0
    last_s: float | None = None
    last_mm: float | None = None
    gaps_s: list[float] = []  # Before each of the latest days.
    covered_s: list[float] = []
    swings_mm: list[float] = []
    changes: list[tuple[int, int]] = []  # Readings, and how many differed from the one before.
    flat: tuple[float, int] | None = None  # Since when, and for how many readings.

    def check(
        self, readings: Series, starts: Rows, screened: Screened, days: Series
    ) -> tuple[list[Alarm], list[bool]]:
        """The alarms of these days, and which of the days can be used."""
        time_s, mm = readings["time_s"], readings["mm"]
        ends = np.append(starts[1:], len(mm))
        differs = np.diff(mm, prepend=np.nan if self.last_mm is None else self.last_mm) != 0
        reasons = _reasons(readings, starts, screened)
        swings_mm = np.nan_to_num(days["swing_mm"]).tolist()
        spikes_mm = np.maximum.reduceat(screened.spike_mm, starts).tolist()
        alarms, usable = [], []
        for day, (first_s, last_s, count, changed, covered_s, known_s) in enumerate(
            zip(
                time_s[starts].tolist(),
                time_s[ends - 1].tolist(),
                (ends - starts).tolist(),
                np.add.reduceat(differs, starts, dtype=int).tolist(),
                days["covered_s"].tolist(),
                days["known_s"].tolist(),
                strict=True,
            )
        ):
            alarms += self._silence(first_s)
            stuck = self._stuck(first_s, last_s, count, changed)
            spiked = self._spiked(first_s, swings_mm[day], spikes_mm[day])
            if reason := stuck or reasons.get(day) or spiked:
                if self.fault is None:
                    self.fault = Alarm(known_s, "sensor_fault", reason, first_s, first_s)
                    alarms.append(self.fault)
                self.clean_days = 0
            elif self.fault:
                self.clean_days += 1
                self.fault = self.fault if self.clean_days < _CLEAN_DAYS else None
            # Half a day's mean holds half of the daily swing.
            whole = covered_s >= 0.6 * statistics.median_low(self.covered_s or [0])
            usable.append(whole and not stuck and not (self.flat and self._surprise() > 10))
            self.covered_s, self.last_s = [*self.covered_s[-4:], covered_s], last_s
        self.last_mm = float(mm[-1])
        return alarms, usable

    def _silence(self, now_s: float) -> list[Alarm]:
        if self.last_s is None:
            return []
        gap_s, earlier_s = now_s - self.last_s, self.gaps_s
        self.gaps_s = [*earlier_s[-59:], gap_s]
        if gap_s <= 2 * DAY_S or gap_s <= patience_s(earlier_s):
            return []
        reason = f"no readings after {moment(self.last_s):%Y-%m-%d}"
        raised_s = self.last_s + patience_s(earlier_s)
        return [Alarm(raised_s, "sensor_fault", reason, self.last_s, self.last_s)]

    def _spiked(self, time_s: float, swing_mm: float, spike_mm: float) -> str | None:
        """A blip within the crack's own daily swings is left out, but is no fault."""
        self.swings_mm = [*self.swings_mm[-13:], swing_mm]
        if spike_mm > 1.5 * max(self.swings_mm):
            return f"it spiked by {spike_mm:.2f} mm on {moment(time_s):%Y-%m-%d}"
        return None

    def _stuck(self, first_s: float, last_s: float, count: int, changed: int) -> str | None:
        if changed:
            flat = self.flat[1] if self.flat else 0
            self.changes, self.flat = [*self.changes[-29:], (count + flat, changed)], None
            return None
        since_s, readings = self.flat or (first_s, 0)
        self.flat = since_s, readings + count
        long = last_s - since_s >= _NEVER_MOVED[0] and self.flat[1] >= _NEVER_MOVED[1]
        if long or (last_s - since_s > 1.5 * DAY_S and self._surprise() > _STUCK_SURPRISE):
            return f"stuck at one value since {moment(since_s):%Y-%m-%d}"
        return None

    def _surprise(self) -> float:
        """Of the present run of equal readings. A coarse gauge on a quiet crack has long ones."""
        assert self.flat
        count, changed = map(sum, zip((1, 0), *self.changes, strict=True))
        return -self.flat[1] * math.log(1 - changed / count)


def _reasons(readings: Series, starts: Rows, screened: Screened) -> dict[int, str]:
    """What is wrong on each day that has a faulty reading."""
    reasons = {}
    for flags, words in (
        (screened.out_of_range, f"it reads over {LONGEST_TRAVEL_MM} mm from its first reading"),
        (screened.bad_temperature, "its thermistor reads {degrees:.0f} °C"),
    ):
        rows = np.flatnonzero(flags)
        days, first = np.unique(np.searchsorted(starts, rows, "right") - 1, return_index=True)
        for day, row in zip(days.tolist(), rows[first], strict=True):
            degrees = readings[TEMPERATURE][row] if TEMPERATURE in readings else None
            reasons[day] = words.format(degrees=degrees)
    return reasons
