"""What the owner says of structures, cracks and sensors."""

import math
from typing import TypedDict

from fissura.cracks.refreshing import refresh
from fissura.cracks.sources import Sources
from fissura.errors import FissuraError
from fissura.store.home import Home, HomeLike
from fissura.store.tables import CRACKS, SENSORS, STRUCTURES, Row
from fissura.store.writes import correct


class Changed(TypedDict):
    changed: int


def checked_id(what: str, text: str) -> str:
    if not text.strip():
        raise FissuraError(f"The {what}'s id is empty.")
    return text.strip()


def set_structure(
    structure: str,
    *,
    name: str | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    material: str | None = None,
    exposure: str | None = None,
    simulated: bool | None = None,
    home: HomeLike = None,
) -> Changed:
    """Confirm a structure or change its details. What is not given stays as it is."""
    home = Home.at(home)
    if not (abs(latitude or 0) <= 90 and abs(longitude or 0) <= 180):
        raise FissuraError("Latitude must be within ±90 and longitude within ±180 degrees.")
    row = _given(
        structure=checked_id("structure", structure),
        name=name,
        latitude=latitude,
        longitude=longitude,
        material=material,
        exposure=exposure,
        simulated=simulated,
    )
    changed = correct(home, STRUCTURES, [row])
    refresh(home)
    return {"changed": len(changed)}


def set_crack(
    structure: str,
    crack: str,
    *,
    sensor: str | None = None,
    width_mm: float | None = None,
    limit_mm: float | None = None,
    home: HomeLike = None,
) -> Changed:
    """Confirm a crack, and set its sensor, its width at that sensor's first reading or its limit.

    Without `sensor`, a width is for the one sensor that the crack has.
    """
    home = Home.at(home)
    ids = {"structure": checked_id("structure", structure), "crack": checked_id("crack", crack)}
    if not (0 <= (width_mm or 0) < math.inf and (limit_mm is None or 0 < limit_mm < math.inf)):
        raise FissuraError("The width must be 0 mm or more, and the limit more than 0 mm.")
    if sensor is None and width_mm is not None:
        sensor = _only_sensor(home, **ids)
    changed = correct(home, STRUCTURES, [{"structure": ids["structure"]}])
    changed += correct(home, CRACKS, [_given(**ids, limit_mm=limit_mm)])
    if sensor is not None:
        row = _given(**ids, sensor=checked_id("sensor", sensor), installed_width_mm=width_mm)
        changed += correct(home, SENSORS, [row])
    refresh(home)
    return {"changed": len(changed)}


def _given(**fields: object) -> Row:
    return {name: value for name, value in fields.items() if value is not None}


def _only_sensor(home: Home, structure: str, crack: str) -> str:
    cracks = Sources(home).cracks([structure])
    sensors = [gauge.sensor for known in cracks if known.crack == crack for gauge in known.gauges]
    if len(sensors) != 1:
        all_sensors = ", ".join(gauge.sensor for known in cracks for gauge in known.gauges)
        raise FissuraError(
            f"Say with --sensor which gauge was installed at that width. "
            f"{structure} has: {all_sensors or 'none yet'}."
        )
    return sensors[0]
