"""One gauge from its stored readings to its present state, from the start or from a checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from fissura.trends.alarms import Alarm
from fissura.trends.events import SETTLED_AFTER_S, Datum, Event, carry_on, derive
from fissura.trends.fitting import one_thread
from fissura.trends.folding import Fold, Folded, advance
from fissura.trends.growth import corrected_mm
from fissura.trends.series import DAY_S, Series, empty, joined, take
from fissura.trends.spells import Spell

_EXPLAINS_WITHIN_S = 2 * DAY_S


class Setup(msgspec.Struct, frozen=True):
    """All besides the readings that a gauge's state follows from."""

    events: Sequence[Event] = ()
    installed_mm: float | None = None
    thresholds_mm: Sequence[float] = ()

    @property
    def settled_s(self) -> float:
        """Until then, the next readings may still change how an event is applied."""
        return max((event.time_s for event in self.events), default=-np.inf) + SETTLED_AFTER_S


class Checkpoint(msgspec.Struct):
    datum: Datum
    fold: Fold

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self, enc_hook=_packed)

    @staticmethod
    def decode(data: bytes) -> "Checkpoint":
        return msgspec.msgpack.decode(data, type=Checkpoint, dec_hook=_unpacked)


@dataclass(frozen=True)
class Followed:
    """`series` is the movement of the readings that were given, and `now` what it leads to."""

    setup: Setup
    datum: Datum
    series: Series
    now: Folded

    @property
    def checkpoint(self) -> Checkpoint | None:
        settled = self.now.fold.until_s > self.setup.settled_s
        return Checkpoint(self.datum, self.now.fold) if settled else None

    @property
    def width_mm(self) -> float | None:
        if self.datum.installed_mm is None or self.now.movement_mm is None:
            return None
        return round(self.datum.installed_mm + self.now.movement_mm, 9)

    @property
    def peak_width_mm(self) -> float | None:
        """The widest of the present spells over the setup's thresholds."""
        peaks_mm = [spell.peak_mm for spell in self.now.spells if spell.peak_mm is not None]
        return round((self.datum.installed_mm or 0) + max(peaks_mm), 9) if peaks_mm else None

    @property
    def unexplained_steps(self) -> list[Alarm]:
        return [
            alarm
            for alarm in self.now.fold.alarms
            if alarm.kind == "step" and not any(_explains(e, alarm) for e in self.setup.events)
        ]

    def over_since_s(self, threshold_mm: float | None) -> float | None:
        """When the present spell over one of the setup's thresholds began."""
        spells = dict(zip(self.setup.thresholds_mm, self.now.spells, strict=False))
        return spells[threshold_mm].since_s if threshold_mm in spells else None

    def by_day(self, earlier: Sequence[Series]) -> "Followed":
        """In little memory: without its readings, and with the days that came before them."""
        days = joined([*earlier, self.now.days])
        return replace(self, series=empty(), now=replace(self.now, days=days, sound=empty()))

    def daily(self) -> Series:
        """The finished days, with their `corrected_mm`."""
        days = self.now.days
        with one_thread():
            corrected = corrected_mm(self.now.fold.watch, days, self.datum.breaks_s)
        return days | {"corrected_mm": corrected}


def follow(raw: Series, setup: Setup, checkpoint: Checkpoint | None = None) -> Followed:
    """`raw` holds all the readings, or with a checkpoint all those after its last."""
    if checkpoint:
        datum, fold = checkpoint.datum, checkpoint.fold
        series = since = carry_on(raw, setup.events, datum)
    else:
        series, datum = derive(raw, setup.events, setup.installed_mm)
        since = take(series, series["time_s"] >= (datum.repaired_s or -np.inf))
        installed_mm = datum.installed_mm
        fold = Fold()
        if installed_mm is not None:
            fold.spells = [Spell(round(mm - installed_mm, 9)) for mm in setup.thresholds_mm]
    return Followed(setup, datum, series, advance(fold, since, datum.breaks_s))


def _explains(event: Event, step: Alarm) -> bool:
    return step.after_s - _EXPLAINS_WITHIN_S <= event.time_s <= step.time_s + DAY_S


def _packed(value: Any) -> object:
    return value.tobytes() if isinstance(value, np.ndarray) else value.item()


def _unpacked(_: type, data: bytes) -> object:
    return np.frombuffer(data)
