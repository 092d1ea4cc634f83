"""Everything that is known of one crack."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fissura.cracks.gauges import Chain
from fissura.cracks.limits import Limit
from fissura.store.tables import Row
from fissura.trends.following import Followed

NO_CRACK = ""  # Stands for the structure as a whole, for findings that name no crack.
NOTHING_YET = "No readings, taps or photos yet."


class Gauge(NamedTuple):
    """`has_readings` counts digits too, which without a calibration make no series."""

    sensor: str
    followed: Followed
    has_readings: bool
    simulated: bool = False


@dataclass
class Crack:
    """`verdicts` holds one for each recording and photo, with its file's description.

    `photo_widths` holds the rows of the widths table that have a width in mm.
    """

    structure: str
    crack: str
    limit: Limit | None = None
    confirmed: bool = False
    simulated: bool = False
    gauges: list[Gauge] = field(default_factory=list)
    verdicts: list[Row] = field(default_factory=list)
    photo_widths: list[Row] = field(default_factory=list)
    chains: list[Chain] = field(default_factory=list)

    @property
    def sensors(self) -> list[str]:
        """Those of its gauges, replaced ones included."""
        return [sensor for chain in self.chains for sensor, _ in chain.sensors]
