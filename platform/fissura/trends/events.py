"""A gauge's movement, derived from its readings as stored and from the events."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from fissura.trends.days import first_sound_mm
from fissura.trends.series import DAY_S, TEMPERATURE, Array, Series, column, length, take

KINDS = ("rezero", "calibration", "replaced", "repair", "step")

# People note the day, or the hour more or less. The jump itself is looked for this far around.
_ABOUT_S = 3 * 3600
SETTLED_AFTER_S = DAY_S + _ABOUT_S


class Event(msgspec.Struct, frozen=True):
    """`whole_day` is for an event of which only the date is known, with `time_s` its start.

    A calibration makes of R at T °C: factor * (R - zero) + quadratic * R² + mm_per_c * T.
    """

    time_s: float
    kind: str
    whole_day: bool = False
    width_mm: float | None = None
    factor: float | None = None
    zero: float | None = None
    quadratic: float | None = None
    mm_per_c: float | None = None
    replacement: str | None = None


class Datum(NamedTuple):
    """What the events leave for later readings.

    The width is `installed_mm` plus the movement. `repaired_s` is when the crack began anew.
    """

    offset_mm: float
    installed_mm: float | None
    breaks_s: list[float]
    repaired_s: float | None


def derive(
    raw: Series, events: Sequence[Event], installed_mm: float | None
) -> tuple[Series, Datum]:
    """The movement since the first sound reading. `raw` has `mm` or `digits`, as read."""
    events = _in_order(events)
    series = _calibrated(raw, events)
    time_s, mm = series["time_s"], series["mm"]
    breaks_s, repaired_s = [], None
    offset_mm = -first_sound_mm(series)
    mm += offset_mm

    for before, event in _recalibrations(events):
        row = int(np.searchsorted(time_s, event.time_s))
        if 0 < row < len(mm) and event.zero is None:  # The new factor counts from the last reading.
            last = take(raw, np.searchsorted(raw["time_s"], time_s[row - 1 : row]))
            shift_mm = float(np.nan_to_num(_convert(last, before) - _convert(last, event))[0])
            mm[row:] += shift_mm
            offset_mm += shift_mm
        elif 0 < row < len(mm):
            breaks_s.append(float(time_s[row]))

    for event in (event for event in events if event.kind in ("rezero", "replaced", "repair")):
        row = _first_row_after(series, event)
        width_mm = event.width_mm
        if event.kind == "repair":
            width_mm = width_mm or 0.0
            repaired_s = float(time_s[row]) if row < len(mm) else event.time_s
        if row == len(mm):
            continue
        wanted_mm = mm[max(row - 1, 0)]
        if width_mm is not None and (installed_mm is None or not row):
            installed_mm = width_mm - float(wanted_mm)
        elif width_mm is not None and installed_mm is not None:
            wanted_mm = width_mm - installed_mm
        shift_mm = float(wanted_mm - mm[row])
        mm[row:] += shift_mm
        offset_mm += shift_mm
        breaks_s.append(float(time_s[row]))
    return series | {"mm": mm.round(9)}, Datum(offset_mm, installed_mm, breaks_s, repaired_s)


def carry_on(raw: Series, events: Sequence[Event], datum: Datum) -> Series:
    """As `derive`, for readings that come more than `SETTLED_AFTER_S` after the last event."""
    series = _calibrated(raw, _in_order(events))
    return series | {"mm": (series["mm"] + datum.offset_mm).round(9)}


def _in_order(events: Sequence[Event]) -> list[Event]:
    """A calibration comes after the replacement that it is dated with."""
    return sorted(events, key=lambda event: (event.time_s, event.kind == "calibration"))


def _recalibrations(events: Sequence[Event]) -> list[tuple[Event | None, Event]]:
    """Each event that changes the calibration, after the one before. A new sensor has none."""
    changes = [event for event in events if event.kind == "calibration" or event.replacement]
    return list(zip([None, *changes], changes, strict=False))


def _calibrated(raw: Series, events: Sequence[Event]) -> Series:
    """Digits from before their first calibration are left out."""
    mm = raw["mm"].copy()
    for _, event in _recalibrations(events):
        later = slice(int(np.searchsorted(raw["time_s"], event.time_s)), None)
        mm[later] = _convert(take(raw, later), event)
    series = {name: values for name, values in raw.items() if name != "digits"}
    return take(series | {"mm": mm}, np.isfinite(mm))


def _convert(raw: Series, calibration: Event | None) -> Array:
    if calibration is None or calibration.factor is None:
        return raw["mm"]
    read = np.where(np.isnan(raw["mm"]), column(raw, "digits"), raw["mm"])
    mm = calibration.factor * (read - (calibration.zero or 0))
    mm += (calibration.quadratic or 0) * read**2
    if calibration.mm_per_c:
        mm += calibration.mm_per_c * column(raw, TEMPERATURE)
    return mm


def _first_row_after(series: Series, event: Event) -> int:
    """The row of a logger's jump near the event's time if there is one, else the next reading's."""
    time_s = series["time_s"]
    stated = int(np.searchsorted(time_s, event.time_s))
    end_s = event.time_s + (SETTLED_AFTER_S if event.whole_day else _ABOUT_S)
    first, end = np.searchsorted(time_s, [event.time_s - _ABOUT_S, end_s], "right")
    near = take(series, slice(max(first - 1, 0), end))
    if event.replacement or length(near) < (3 if event.whole_day else 7):
        return stated
    jumps, warming = np.diff(near["mm"]), np.nan_to_num(np.diff(column(near, TEMPERATURE)))
    if (telling := np.abs(warming) > 0.1).sum() >= 5:
        jumps -= warming * np.median(jumps[telling] / warming[telling])
    second, largest = np.sort(np.abs(jumps))[-2:]
    if largest > (1.5 if event.whole_day else 3) * second:
        return int(max(first - 1, 0) + np.abs(jumps).argmax() + 1)
    return stated
