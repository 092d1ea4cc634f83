"""Steps that nobody has explained, each with the time at which to log its event."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import scipy.linalg

from fissura.cracks.evidence import Gauge
from fissura.trends.series import DAY_S, TEMPERATURE, Array, Series, column, length, moment, take

_FEWEST_FOR_TEMPERATURE = 8


class Step(NamedTuple):
    time: datetime
    reason: str


def unexplained(gauge: Gauge) -> list[Step]:
    """An alarm knows only the day, and a re-zero must fall on the first reading after the jump."""
    series, steps = gauge.followed.series, []
    for alarm in gauge.followed.unexplained_steps:
        ends = np.searchsorted(series["time_s"], [alarm.after_s - DAY_S, alarm.began_s + DAY_S])
        near = take(series, slice(*ends))
        steps.append(Step(moment(near["time_s"][_jump(near)]), alarm.reason))
    return steps


def _jump(near: Series) -> int:
    """The row from which another level fits best. The morning sun can make a larger jump."""
    celsius = column(near, TEMPERATURE)
    terms = np.column_stack([np.ones(length(near)), np.nan_to_num(celsius)])
    if np.isnan(celsius).any() or length(near) < _FEWEST_FOR_TEMPERATURE:
        terms = terms[:, :1]
    basis = scipy.linalg.orth(terms)
    left_mm = near["mm"] - basis @ (basis.T @ near["mm"])

    def from_each_row(values: Array) -> Array:
        return np.cumsum(values[::-1], axis=0)[::-1][1:]

    # What a shift from each row would explain, beyond what the terms do.
    sizes = from_each_row(terms[:, 0]) - (from_each_row(basis) ** 2).sum(axis=1)
    return int(np.argmax(from_each_row(left_mm) ** 2 / np.maximum(sizes, 1e-9))) + 1
