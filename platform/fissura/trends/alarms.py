"""What the fold raises."""

from typing import Literal

import msgspec

AlarmKind = Literal["growing", "closing", "step", "sensor_fault"]


class Alarm(msgspec.Struct, frozen=True):
    """Raised at `time_s`. What it is about began at `began_s`, and after `after_s`."""

    time_s: float
    kind: AlarmKind
    reason: str
    began_s: float
    after_s: float
