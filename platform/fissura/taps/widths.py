"""A width from the probabilities of classes that are widths."""

import numpy as np
from numpy.typing import NDArray

ESTIMATES = ("estimated_width_mm", "estimated_low_mm", "estimated_high_mm")
_TAIL = 0.05


def estimate(
    probabilities: NDArray[np.float64], widths_mm: list[float]
) -> dict[str, NDArray[np.float64]]:
    """The expected width, and the range of the classes that hold the middle 90% of the probability.

    A class stands for every width that is nearer to it than to another. So the range is never
    narrower than the steps between the widths that were learnt, however sure the model is.
    """
    widths = np.array(widths_mm)
    beyond = [2 * widths[0] - widths[1], *widths, 2 * widths[-1] - widths[-2]]
    edges = np.maximum(np.convolve(beyond, [0.5, 0.5], "valid"), 0)
    below = probabilities.cumsum(axis=1)
    expected = probabilities @ widths
    low = np.minimum(edges[(below > _TAIL).argmax(axis=1)], expected)
    high = np.maximum(edges[(below >= 1 - _TAIL).argmax(axis=1) + 1], expected)
    return dict(zip(ESTIMATES, np.round([expected, low, high], 2), strict=True))
