"""Which structure and crack a photo is of."""

import math
from collections import defaultdict
from collections.abc import Iterable

from fissura.store.tables import Row

NEAR_M = 500
_EARTH_M = 6_371_000


def distance_m(one: Row, other: Row) -> float | None:
    """Between two rows with a latitude and a longitude, if both have them."""
    degrees = [row.get(name) for row in (one, other) for name in ("latitude", "longitude")]
    if None in degrees:
        return None
    north, east, other_north, other_east = (math.radians(angle or 0) for angle in degrees)
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return (
        2
        * _EARTH_M
        * math.asin(math.sqrt(min(math.sin((north - other_north) / 2) ** 2 + across, 1)))
    )


class Ties:
    """The cracks that each marker is beside: as registered, and as photos of it were described."""

    def __init__(self, markers: Iterable[Row], photos: Iterable[Row], structures: Iterable[Row]):
        self._structures = {row["structure"]: row for row in structures}
        self._sizes_mm: dict[tuple[int, str], float | None] = {}
        self._cracks: dict[int, set[tuple[str, str]]] = defaultdict(set)
        for row in markers:
            self._cracks[row["marker"]].add((row["structure"], row["crack"]))
            self._sizes_mm[row["marker"], row["structure"]] = row["size_mm"]
        for row in photos:
            if row["marker"] is None or not row["structure"]:
                continue
            if (row["marker"], row["structure"]) not in self._sizes_mm:
                self._cracks[row["marker"]].add((row["structure"], row["crack"] or ""))

    def place(self, photo: Row) -> Row:
        """Its `structure`, its `crack` and its `marker_mm`. What is stated wins.

        A marker's id may be in use on several structures. Where the photo's structure or position
        does not settle which is meant, the photo is left for a person.
        """
        structure, crack, marker = photo["structure"], photo["crack"], photo["marker"]
        known = self._cracks.get(marker, set())
        if not structure:
            near = {name for name, _ in known if self._may_be_at(photo, name)}
            structure = near.pop() if len(near) == 1 else None
        if structure and not crack and marker is not None:
            names = {name for on, name in known if on == structure and name}
            crack = names.pop() if len(names) == 1 else f"marker-{marker}"
        marker_mm = self._sizes_mm.get((marker, structure))
        return {"structure": structure, "crack": crack, "marker_mm": marker_mm}

    def _may_be_at(self, photo: Row, structure: str) -> bool:
        # A long bridge reaches far from its one point.
        return (distance_m(photo, self._structures.get(structure, {})) or 0) < 10 * NEAR_M
