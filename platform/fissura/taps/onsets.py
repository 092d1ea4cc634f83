"""Where the hammer strikes in a recording."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

# Levels are taken every 2 ms. Constants that end in _STEPS count those.
_STEP_S = 0.002
_BAND_HZ = (500, 5000)  # Above wind and traffic; below most of any hiss.
_APART_STEPS = 50
_STEPS_AT_ONCE = 2048
_RISE_DB = 17
_RISE_IN_HISS_DB = 4  # White noise alone rose 3.2 dB in ten minutes.
_HISS_SPREAD_DB = 2  # From the tenth percentile of the level to its median. Traffic has 2.8.
# A peak is a bounce, or handling noise, when one this much louder is this near.
_MASKS = ((150, 4), (1000, 20))


def find_onsets(samples: NDArray[np.float32], rate_hz: int) -> list[int]:
    """The sample at which each tap begins."""
    step = round(rate_hz * _STEP_S)
    level_db = _level_db(samples, step, rate_hz)
    if drowned := _peaks_in_hiss(level_db):
        # The hiss hides where a tap starts, but it is loudest soon after that.
        return [max(peak - 1, 0) * step for peak in _unmasked(level_db, drowned)]
    strikes = {peak: _strike(level_db, peak) for peak in _peaks(level_db)}
    # A clip of a few hundredths of a second ends before its tap has died away.
    rise_db = _RISE_DB * min(len(level_db) / _APART_STEPS, 1)
    peaks = [p for p, s in strikes.items() if level_db[p] - _background_db(level_db, s) >= rise_db]
    onsets: list[int] = []
    for peak in _unmasked(level_db, peaks):
        start = max(strikes[peak] - 2, 0) * step
        if onsets and start - onsets[-1] < _APART_STEPS * step:
            continue
        edge = np.abs(samples[start : start + 5 * step])
        onsets.append(start + int((edge >= 0.3 * edge.max()).argmax()))
    return onsets


@cache
def _band_basis(step: int, rate_hz: int) -> NDArray[np.float32]:
    """Windowed cosines and sines that span the band, for frames two steps long."""
    bins = np.arange(*(round(hz * 2 * step / rate_hz) for hz in _BAND_HZ))
    phase = np.pi * np.outer(np.arange(2 * step), bins) / step
    basis = np.hstack([np.cos(phase), np.sin(phase)]) * np.hanning(2 * step)[:, None]
    return np.asarray(basis, np.float32)


def _level_db(samples: NDArray[np.float32], step: int, rate_hz: int) -> NDArray[np.float32]:
    steps = samples[: len(samples) // step * step].reshape(-1, step)
    if len(steps) < 8:
        return np.zeros(0, np.float32)
    basis = _band_basis(step, rate_hz)
    energies = []
    for start in range(0, len(steps) - 1, _STEPS_AT_ONCE):
        some = steps[start : start + _STEPS_AT_ONCE + 1]
        band = some[:-1] @ basis[:step] + some[1:] @ basis[step:]
        energies.append(np.einsum("ij,ij->i", band, band))
    energy = np.convolve(np.concatenate(energies), np.ones(3, np.float32), "same")
    # The floor keeps the step from digital silence to a recorder's own noise from counting.
    level_db: NDArray[np.float32] = 10 * np.log10(energy + 1e-6 * energy.max() + 1e-12)
    return level_db


def _peaks(level_db: NDArray[np.float32]) -> list[int]:
    """Steps louder than all others nearby. Each is the loudest of its block, so few are tried."""
    blocks = range(0, len(level_db), _APART_STEPS)
    tried = (start + int(level_db[start : start + _APART_STEPS].argmax()) for start in blocks)
    return [
        peak
        for peak in tried
        if (start := max(peak - _APART_STEPS, 0)) + level_db[start : peak + _APART_STEPS].argmax()
        == peak
    ]


def _peaks_in_hiss(level_db: NDArray[np.float32]) -> list[int]:
    """The taps of a recording whose steady hiss nearly drowns even the loudest. Else none."""
    if len(level_db) < _APART_STEPS:
        return []
    low, usual, top = np.sort(level_db)[[len(level_db) // 10, len(level_db) // 2, -1]]
    if usual - low > _HISS_SPREAD_DB or top - usual > _RISE_DB + 3:
        return []
    least_db = max(usual + _RISE_IN_HISS_DB, usual + 3 * (usual - low), top - 8)
    return [peak for peak in _peaks(level_db) if level_db[peak] >= least_db]


def _unmasked(level_db: NDArray[np.float32], peaks: list[int]) -> Iterator[int]:
    reach = max(steps for steps, _ in _MASKS)
    for peak in peaks:
        near = peaks[bisect_left(peaks, peak - reach) : bisect_right(peaks, peak + reach)]
        if not any(
            abs(other - peak) <= steps and level_db[other] - level_db[peak] > db
            for other in near
            if other != peak
            for steps, db in _MASKS
        ):
            yield peak


def _strike(level_db: NDArray[np.float32], peak: int) -> int:
    """Where it first got loud. A dull tap, or a hammer that hits twice, peaks well after that."""
    start = max(peak - _APART_STEPS, 0)
    return start + int((level_db[start : peak + 1] >= level_db[peak] - 10).argmax())


def _background_db(level_db: NDArray[np.float32], strike: int) -> float:
    """The usual level just before a strike or, in a clip cut at it, the level that it dies to."""
    if strike < 6:
        return float(level_db[strike : strike + 150].min())
    before = np.sort(level_db[max(strike - 40, 0) : strike - 3])
    return float(before[len(before) // 2])
