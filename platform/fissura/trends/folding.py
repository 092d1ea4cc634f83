"""The one fold over a gauge's movement, which files, imports and the stream all run."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from fissura.trends.alarms import Alarm
from fissura.trends.days import Warmth, daily_means, day_ends, screen, spacing_s
from fissura.trends.faults import Health, patience_s
from fissura.trends.fitting import one_thread
from fissura.trends.growth import Growth, estimate_growth
from fissura.trends.series import Series, empty, length, take
from fissura.trends.spells import Spell
from fissura.trends.watching import Watch, watch_days


class Fold(msgspec.Struct):
    """All that is carried from the finished days to the next one. `spells` are in movement."""

    spells: list[Spell] = []
    latest_s: list[float] = []
    movement_mm: float | None = None
    health: Health = msgspec.field(default_factory=Health)
    warmth: Warmth = msgspec.field(default_factory=Warmth)
    watch: Watch = msgspec.field(default_factory=Watch)
    alarms: list[Alarm] = []
    growth: Growth = Growth()

    @property
    def until_s(self) -> float:
        """The time of the last reading that it has taken in."""
        return self.latest_s[-1] if self.latest_s else -np.inf


@dataclass(frozen=True)
class Folded:
    """A fold, with what the readings of the unfinished day add to it.

    `days` are those that this run finished, and `sound` is its readings' believable movement.
    """

    fold: Fold
    days: Series
    sound: Series
    last_s: float | None
    movement_mm: float | None
    spells: list[Spell]
    patience_s: float


def advance(fold: Fold, readings: Series, breaks_s: Sequence[float] = ()) -> Folded:
    """Take the finished days of `readings`, which must be all those after `fold.until_s`.

    The fold is changed in place. The readings of an unfinished day must be given again.
    """
    time_s = readings["time_s"]
    if not len(time_s):
        last_s = fold.latest_s[-1] if fold.latest_s else None
        patience = patience_s(fold.health.gaps_s)
        return Folded(fold, empty(), empty(), last_s, fold.movement_mm, fold.spells, patience)
    gaps_s = spacing_s(time_s, fold.latest_s)
    ends, known_s = day_ends(time_s, gaps_s)
    done = int(ends[-1]) if len(ends) else 0
    starts = np.append(0, ends[ends < len(time_s)])
    screened = screen(readings, starts, gaps_s)

    sound = take({"time_s": time_s, "mm": readings["mm"], "gap_s": gaps_s}, screened.for_width)
    split = int(screened.for_width[:done].sum())

    days = empty()
    if done:
        finished = screened.first(done)
        part, starts = take(readings, slice(done)), starts[: len(ends)]
        days = daily_means(part, starts, finished, gaps_s[:done]) | {"known_s": known_s}
        faults, usable = fold.health.check(part, starts, finished, days)
        days = take(days, np.isfinite(days["mm"]) & usable)
        days |= fold.warmth.follow(days)
        with one_thread():
            alarms = faults + watch_days(fold.watch, days, breaks_s)
            fold.growth = estimate_growth(fold.watch, breaks_s)
        fold.alarms += sorted(alarms, key=lambda alarm: alarm.time_s)
        fold.latest_s = [*fold.latest_s, *time_s[:done][-2:].tolist()][-2:]
        fold.spells, fold.movement_mm = _widths(fold, take(sound, slice(split)))
    spells, movement_mm = _widths(fold, take(sound, slice(split, None)))
    patience = patience_s(fold.health.gaps_s or np.diff(time_s[-9:]).tolist())
    return Folded(fold, days, sound, float(time_s[-1]), movement_mm, spells, patience)


def _widths(fold: Fold, sound: Series) -> tuple[list[Spell], float | None]:
    spells = [spell.after(sound["time_s"], sound["mm"], sound["gap_s"]) for spell in fold.spells]
    return spells, round(float(sound["mm"][-1]), 9) if length(sound) else fold.movement_mm
