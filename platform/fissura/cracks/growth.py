"""Lasting growth, told apart from the movement that temperature and season undo again."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from fissura.cracks.evidence import DAY_S, Gauge

YEAR_DAYS = 365.25

_DAYS_USED = 730
_NEGLIGIBLE_MM_PER_YEAR = 0.02
_STABLE_WITHIN_MM_PER_YEAR = 0.1
_BELIEVABLE_C = (-60, 80)
_LEAST_STEP_MM = 0.1
_LEAST_DEPARTURE_MM = 0.05
_MOST_STEPS = 10
_BLOCK_DAYS = (1, 5, 15)

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Growth:
    """A rate in mm a year with its 95% interval, and the steps (time_s, mm) kept out of it."""

    state: Literal["stable", "growing", "closing", "too_early"]
    rate: float | None = None
    low: float | None = None
    high: float | None = None
    steps: list[tuple[float, float]] = field(default_factory=list)


def estimate_growth(gauge: Gauge) -> Growth:
    """Fit daily means to time, season and temperature. Less than a year is too early to tell."""
    days, opening, temperature = _daily_means(gauge)
    # A gauge that never moves at all, not even with the weather, is more likely stuck than stable.
    if len(days) < 8 or days[-1] - days[0] < YEAR_DAYS or (len(days) > 100 and not np.ptp(opening)):
        return Growth("too_early")
    years = (days - days.mean()) / YEAR_DAYS
    terms = [years, np.ones_like(years), np.sin(2 * np.pi * years), np.cos(2 * np.pi * years)]
    if (measured := np.isfinite(temperature)).mean() > 0.5:
        # Days without a temperature get the season's, and so stay in the fit.
        season = np.transpose(terms[1:])
        usual = season @ np.linalg.lstsq(season[measured], temperature[measured])[0]
        terms.append(np.where(measured, temperature, usual))

    fitted = int(np.linalg.matrix_rank(np.transpose(terms[:4])))
    _, residuals, _ = _fit(terms, opening)
    jumps = _jumps(days, residuals)
    # A step in the middle of a day shows in the change to that day and in the one from it.
    edges = sorted({edge for jump in jumps for edge in (jump - 1, jump, jump + 1)})
    stairs = [(np.arange(len(days)) >= edge).astype(float) for edge in edges]
    coefficients, residuals, leverage = _fit(terms + stairs, opening)
    rate = float(coefficients[0])
    corrected = opening - coefficients[: len(terms)] @ terms
    before, after = np.pad(corrected, (2, 0), "edge"), np.pad(corrected, (0, 1), "edge")[1:]
    sizes = [(float(days[jump] * DAY_S), float(after[jump] - before[jump])) for jump in jumps]
    steps = [(time_s, mm) for time_s, mm in sizes if abs(mm) >= _LEAST_STEP_MM]

    # What is left wanders, over days and over weeks. The slower wandering may be the larger.
    blocks = [size for size in _BLOCK_DAYS if size == 1 or len(days) >= 16 * size]
    margin = max(_margin(residuals, size, leverage, fitted) for size in blocks)
    low, high = rate - margin, rate + margin
    if low > _NEGLIGIBLE_MM_PER_YEAR:
        return Growth("growing", rate, low, high, steps)
    if high < -_NEGLIGIBLE_MM_PER_YEAR:
        return Growth("closing", rate, low, high, steps)
    # Movement that began lately hardly tilts a line through two years, but it leaves that line.
    lately = abs(np.median(residuals[days > days[-1] - 7]))
    departing = lately > max(4 * np.median(np.abs(residuals)), _LEAST_DEPARTURE_MM)
    settled = max(-low, high) < _STABLE_WITHIN_MM_PER_YEAR and not departing
    return Growth("stable" if settled else "too_early", rate, low, high, steps)


def _daily_means(gauge: Gauge) -> tuple[Array, Array, Array]:
    """The last days that have readings, however old: silence must not change the answer."""
    days, day = np.unique(gauge.time_s // DAY_S, return_inverse=True)
    opening = np.bincount(day, gauge.movement_mm) / np.bincount(day)
    valid = (gauge.temperature_c > _BELIEVABLE_C[0]) & (gauge.temperature_c < _BELIEVABLE_C[1])
    with np.errstate(invalid="ignore"):
        temperature = np.bincount(day, np.where(valid, gauge.temperature_c, 0)) / np.bincount(
            day, valid
        )
    return days[-_DAYS_USED:], opening[-_DAYS_USED:], temperature[-_DAYS_USED:]


def _fit(terms: list[Array], values: Array) -> tuple[Array, Array, float]:
    """Coefficients, residuals, and the first coefficient's variance for residuals of variance 1."""
    design = np.transpose(terms)
    inverse = np.linalg.pinv(design, rcond=1e-8)
    coefficients = inverse @ values
    return coefficients, values - design @ coefficients, float(inverse[0] @ inverse[0])


def _margin(residuals: Array, size: int, leverage: float, fitted: int) -> float:
    """Half the rate's 95% interval, taking means of `size` residuals for an AR(1) series."""
    means = residuals[len(residuals) % size :].reshape(-1, size).mean(axis=1)
    count, squares = len(means), float(means @ means)
    memory = float(means[1:] @ means[:-1]) / squares if squares else 0
    memory = np.clip(memory + (2 + 4 * memory) / count, 0, 1 - 1 / count)  # A fit hides some of it.
    freedom = max(count * (1 - memory) / (1 + memory) - fitted, 2)
    return float(stdtrit(freedom, 0.975) * np.sqrt(leverage * size * squares / freedom))


def _jumps(days: Array, residuals: Array) -> list[int]:
    """Days on which the series jumps by far more than it otherwise changes overnight."""
    change = np.abs(np.diff(residuals))
    change[np.diff(days) > 3] = np.nan  # Across a gap, a large change may be growth.
    if np.isnan(change).all():
        return []
    jumps = np.flatnonzero(change > max(15 * np.nanmedian(change), _LEAST_STEP_MM))
    jumps = jumps[np.diff(jumps, prepend=-2) > 1]
    # Many of them are not steps, but the way in which this crack moves.
    return [int(jump) + 1 for jump in jumps] if len(jumps) <= _MOST_STEPS else []
