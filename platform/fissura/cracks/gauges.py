"""Which sensors make up each gauge, and the events that concern it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow.compute as pc

from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import CHECKPOINTS, SENSORS, Row
from fissura.trends.events import Event
from fissura.trends.series import Series, empty, joined, take


class Chain(NamedTuple):
    """A sensor, then those with other ids that replaced it, each with the time it took over."""

    crack: str
    installed_mm: float | None
    sensors: list[tuple[str, float]]
    events: list[Event]

    @property
    def first(self) -> str:
        return self.sensors[0][0]

    def readings(self, series: Mapping[str, Series]) -> Series:
        ends_s = [*(start_s for _, start_s in self.sensors[1:]), np.inf]
        parts = [empty()]
        for (sensor, start_s), end_s in zip(self.sensors, ends_s, strict=True):
            own = series.get(sensor, empty())
            parts.append(take(own, slice(*np.searchsorted(own["time_s"], [start_s, end_s]))))
        return joined(parts)


def chains(names: Iterable[str], sensors: Sequence[Row], events: Sequence[Row]) -> list[Chain]:
    """Those of one structure. A sensor that nobody has assigned is its own crack."""
    stated = {row["sensor"]: row for row in sensors}
    events = sorted(events, key=lambda row: row["time"])
    swaps = [row for row in events if row["replacement"]]
    later = {row["replacement"] for row in swaps}
    every = {*names, *stated, *(row["sensor"] for row in swaps)}
    found, taken = [], set[str]()
    for first in (n for n in sorted(every, key=lambda n: (n in later, n)) if n not in taken):
        links = [(first, -np.inf)]
        taken.add(first)
        for row in swaps:
            if row["sensor"] in dict(links) and row["replacement"] not in taken:
                links.append((row["replacement"], row["time"].timestamp()))
                taken.add(row["replacement"])
        cracks = (stated[name]["crack"] for name, _ in links if name in stated)
        installed_mm = stated.get(first, {}).get("installed_width_mm")
        found.append(Chain(next(cracks, first), installed_mm, links, []))

    crack_of = {name: chain.crack for chain in found for name, _ in chain.sensors}
    for chain in found:
        starts_s = dict(chain.sensors)
        for row in events:
            crack = row["crack"] or crack_of.get(row["sensor"])
            if row["sensor"] in starts_s or (row["kind"] == "repair" and crack == chain.crack):
                chain.events.append(event_of(row, starts_s.get(row["sensor"], -np.inf)))
    return found


def event_of(row: Row, earliest_s: float = -np.inf) -> Event:
    """A new sensor's calibration sheet is older than its first day on the crack."""
    return msgspec.convert(row | {"time_s": max(row["time"].timestamp(), earliest_s)}, Event)


def sensors_with_readings(home: Home, structures: Sequence[str]) -> dict[str, list[str]]:
    """By structure, as of the last refresh."""
    found: dict[str, list[str]] = {structure: [] for structure in structures}
    theirs = keys.among("structure", structures)
    seen = Snapshot(home, CHECKPOINTS).read(CHECKPOINTS.key, within=theirs)
    for row in seen.sort_by("sensor").to_pylist():
        found[row["structure"]].append(row["sensor"])
    return found


def sensors_by_crack(home: Home, structure: str) -> dict[str, list[str]]:
    """As of the last refresh."""
    own = pc.field("structure") == structure
    seen = sensors_with_readings(home, [structure])[structure]
    cracks = defaultdict(list)
    for chain in chains(seen, Snapshot(home, SENSORS).read(within=own).to_pylist(), []):
        cracks[chain.crack].append(chain.first)
    return cracks
