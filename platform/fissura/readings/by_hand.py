"""One reading that an inspector types in."""

from collections.abc import Sequence

import pandas as pd
import pyarrow.compute as pc

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import check_width, checked_id
from fissura.cracks.register.structures import zone_of
from fissura.errors import FissuraError
from fissura.imports.ledger import enter
from fissura.readings import bounds
from fissura.readings.storing import count_conflicts, store_readings
from fissura.sheets.times import parse_times, parse_zone
from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import CRACKS, READINGS, SENSORS
from fissura.store.writes import correct

_BY_HAND = " by hand"


def hand_sensor(crack: str) -> str:
    """The sensor that a crack's widths go under when they were measured by hand."""
    return crack + _BY_HAND


def add_reading(
    structure: str,
    crack: str,
    *,
    time: str,
    mm: float | None,
    sensor: str | None = None,
    temperature_c: float | None = None,
    home: HomeLike = None,
) -> str:
    """Store what `sensor` showed or, without one, a width that was measured across the crack.

    A `time` without an offset is in the structure's zone. Returns the id to withdraw it by.
    """
    home = Home.at(home)
    structure, crack = checked_id("structure", structure), checked_id("crack", crack)
    zone = parse_zone(zone_of(home, structure) or "UTC")
    (read_at,) = parse_times(pd.Series([time], dtype="str"), "The reading", zone, None)
    if mm is None or pd.isna(read_at):
        raise FissuraError("A reading needs a value, and a time like 2026-05-01 14:30.")
    if not bounds.EARLIEST <= read_at <= bounds.latest():
        raise FissuraError(f"Not stored: {bounds.IMPOSSIBLE_TIME}.")
    if not abs(mm) <= bounds.LARGEST_OPENING_MM:
        raise FissuraError(f"Not stored: {bounds.IMPOSSIBLE_OPENING}.")
    if sensor is None:
        check_width(mm)
    row = {"structure": structure, "sensor": sensor or hand_sensor(crack), "time": read_at}
    row |= {"opening_mm": mm, "temperature_c": temperature_c, "simulated": False}
    rows = READINGS.rows([row])
    if count_conflicts(home, [rows])[1]:
        raise FissuraError("Another value is stored for that time. Withdraw that one first.")
    source = f"{row['sensor']}, typed in for {time}"
    entry = enter(home, "readings", source, repr(row).encode(), [structure])
    entry.record(store_readings(home, rows, import_id=entry.import_id).added)
    if sensor is None:
        correct(home, CRACKS, [{"structure": structure, "crack": crack}])
        read_as_widths(home, [structure])
    refresh(home)
    return entry.import_id


def read_as_widths(home: Home, structures: Sequence[str]) -> None:
    """A series counts from its first reading. By hand, that is a width, whichever it now is."""
    theirs = keys.among("structure", structures)
    by_hand = theirs & pc.ends_with(pc.field("sensor"), _BY_HAND)
    read = keys.in_order(Snapshot(home, READINGS).read(None, by_hand), READINGS.key)
    assigned = Snapshot(home, SENSORS).read(within=by_hand).to_pylist()
    cracks = {(row["structure"], row["sensor"]): row["crack"] for row in assigned}
    firsts = [
        {name: row[name] for name in (*SENSORS.key, "import_id")}
        | {"installed_width_mm": row["opening_mm"]}
        | {"crack": cracks.get((row["structure"], row["sensor"]), row["sensor"][: -len(_BY_HAND)])}
        for row in keys.firsts(read, SENSORS.key).to_pylist()
    ]
    correct(home, SENSORS, firsts)
