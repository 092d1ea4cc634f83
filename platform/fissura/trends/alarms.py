"""What the fold raises."""

from typing import Literal

import msgspec


class Alarm(msgspec.Struct, frozen=True):
    """Raised at `time_s`. What it is about began at `began_s`, and after `after_s`."""

    time_s: float
    kind: Literal["growing", "closing", "step", "sensor_fault"]
    reason: str
    began_s: float
    after_s: float
