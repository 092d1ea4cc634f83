"""Everything that is known of one crack."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fissura.store.tables import Row

DAY_S = 86_400
NO_CRACK = ""  # Stands for the structure as a whole, for findings that name no crack.


@dataclass(frozen=True)
class Gauge:
    """A sensor's readings in time order. Times are seconds since 1970; a gap in °C is NaN."""

    sensor: str
    installed_width_mm: float | None
    time_s: NDArray[np.float64]
    opening_mm: NDArray[np.float64]
    temperature_c: NDArray[np.float64]

    @property
    def movement_mm(self) -> NDArray[np.float64]:
        """Only the change from the first reading means anything."""
        return np.round(self.opening_mm - self.opening_mm[:1], 9)

    @property
    def width_mm(self) -> NDArray[np.float64] | None:
        if self.installed_width_mm is None:
            return None
        return np.round(self.installed_width_mm + self.movement_mm, 9)

    @property
    def usual_interval_s(self) -> float:
        """A single reading is taken for an inspector's, who comes twice a year."""
        recent = np.diff(self.time_s[-200:])
        return float(np.median(recent)) if len(recent) else 183 * DAY_S

    @property
    def patience_s(self) -> float:
        """How long a silence may last before it means that there is no data."""
        return max(3 * self.usual_interval_s, 2 * DAY_S)


@dataclass
class Crack:
    """`verdicts` holds one finding for each recording and photo, with its file's description.

    `photo_widths` holds the rows of the widths table that have a width in mm.
    """

    structure: str
    crack: str
    limit_mm: float | None = None
    confirmed: bool = False
    simulated: bool = False
    gauges: list[Gauge] = field(default_factory=list)
    verdicts: list[Row] = field(default_factory=list)
    photo_widths: list[Row] = field(default_factory=list)
