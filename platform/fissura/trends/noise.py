"""What no term explains: a wander that forgets itself over days or months, plus scatter."""

from typing import NamedTuple

import numpy as np
import scipy

from fissura.trends.series import DAY_S, Array


class Noise(NamedTuple):
    """`scatter` is the share of the variance that is new in each reading."""

    memory_days: float
    scatter: float
    sd_mm: float


def whiten(time_s: Array, rows: Array, memory_days: Array, scatter: Array) -> tuple[Array, Array]:
    """`rows` with their correlation in time taken out, for each kind of noise of variance 1.

    Returns an array of (row, kind, time), and each kind's log determinant. A value depends on
    earlier ones only, and the times may be spaced in any way.
    """
    kept = np.exp(-np.diff(time_s, prepend=-np.inf) / (DAY_S * memory_days[:, None]))
    share = scatter[:, None]
    # Less the part that is kept of the value before, only neighbours are still correlated.
    fresh = np.repeat(rows[:, None], len(kept), axis=1)
    fresh[:, :, 1:] -= kept[:, 1:] * rows[:, None, :-1]
    variance = (1 - share) * (1 - kept**2) + share * (1 + kept**2)
    pivots, below, _ = scipy.linalg.lapack.dpttrf(variance.ravel(), (-share * kept).ravel()[1:])
    bands = np.array([pivots, np.append(below, 0)], order="F")
    solved, _ = scipy.linalg.lapack.dtbtrs(
        bands, fresh.reshape(len(rows), -1).T, "L", diag="U", overwrite_b=True
    )
    solved = solved.T
    solved /= np.sqrt(pivots)
    return solved.reshape(fresh.shape), np.log(pivots).reshape(kept.shape).sum(axis=1)
