"""Fitting a calibration to examples that the network did not learn from."""

import numpy as np
import scipy.optimize
from numpy.typing import NDArray

from fissura.models.calibration import Calibration
from fissura.models.network import Outputs

# Training sets are usually filled up with cracks. A survey's tiles hold far fewer.
_MOST_CRACKED_SHARE = 0.25


def calibrate(outputs: Outputs, classes: NDArray[np.int64], kind: str) -> Calibration:
    """The likeliest temperature and, for photos, offset. Both are drawn towards no change."""
    weights, share = np.ones(len(classes)), None
    if kind == "photo" and 0 < classes.mean() < 1:
        share = round(min(float(classes.mean()), _MOST_CRACKED_SHARE), 3)
        weights = np.where(classes, share / classes.mean(), (1 - share) / (1 - classes.mean()))

    def calibration(x: NDArray[np.float64]) -> Calibration:
        offset = round(float(x[1]), 4) if share else 0.0
        return Calibration(round(float(np.exp(x[0])), 4), offset, share)

    def cost(x: NDArray[np.float64]) -> float:
        given = calibration(x).wholes(outputs)[np.arange(len(classes)), classes]
        return float(-weights @ np.log(given + 1e-9) + 4 * x[0] ** 2 + x[1] ** 2 / 2)

    options = {"initial_simplex": [[0, 0], [0.5, 0], [0, -0.5]], "xatol": 0.005, "fatol": 0.01}
    return calibration(
        scipy.optimize.minimize(cost, [0, 0], method="Nelder-Mead", options=options).x
    )
