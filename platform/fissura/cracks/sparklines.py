"""A crack's last two years in a few numbers, which its assessment carries for lists to draw."""

import numpy as np

from fissura.trends.series import DAY_S, YEAR_S, Array

_STEPS = np.linspace(-1, 0, 48)


def encode(time_s: Array, mm: Array) -> bytes | None:
    """Evenly spaced, up to the last of `time_s`."""
    if len(time_s) < 2 or (span_s := min(time_s[-1] - time_s[0], 2 * YEAR_S)) < DAY_S:
        return None
    return np.asarray(np.interp(time_s[-1] + span_s * _STEPS, time_s, mm), "<f4").tobytes()


def decode(sparkline: bytes) -> Array:
    return np.frombuffer(sparkline, "<f4").astype(float)
