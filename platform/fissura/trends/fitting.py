"""Fitting the terms to the days, averaged over every kind of noise that the days allow.

Whether what is left wanders for days or for months decides how wide the rate's interval is, and
a few years cannot settle that. So no one answer is picked: each counts by its likelihood.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from threadpoolctl import ThreadpoolController

from fissura.trends.noise import Noise, whiten
from fissura.trends.series import Array, Series
from fissura.trends.terms import FREE

# Days of memory, and the share of scatter.
_KINDS = np.array(
    [
        *[(1.5, s) for s in (0.02, 0.6)],
        *[(5, s) for s in (0.01, 0.15, 0.6)],
        *[(15, s) for s in (0.003, 0.06, 0.4)],
        *[(45, s) for s in (0.001, 0.025, 0.2)],
        *[(150, s) for s in (0.0005, 0.01, 0.1)],
    ]
)
_SIZES_MM = np.geomspace(0.001, 30, 100)
# An inspector who reads the same number five times has still not read it to a micrometre.
_LEAST_BY_HAND_MM = 0.01


@cache
def _controller() -> ThreadpoolController:
    """SciPy loads its parts on first use, so commands that fold nothing start sooner."""
    import scipy.linalg  # noqa: F401  (Its threads can be found only once it is loaded.)

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """On matrices this small, NumPy's and SciPy's threads only wait for each other."""
    limiter: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limiter


@dataclass(frozen=True)
class Fit:
    """A mixture of normal distributions over the coefficients, one row a component."""

    weights: Array
    means: Array
    sds: Array
    noise: Noise
    log_likelihood: float

    def chance_beyond(self, mm_per_year: float, sign: int) -> float:
        """That the present rate is faster than this, in the direction of `sign`."""
        scores = (sign * self.means[:, 0] - mm_per_year / FREE) / self.sds[:, 0]
        return float(self.weights @ scipy.special.ndtr(scores))

    def rate_quantiles(self, shares: list[float]) -> list[float]:
        means, sds = FREE * self.means[:, 0], FREE * self.sds[:, 0]
        centre = self.weights @ means
        spread = np.sqrt(self.weights @ (sds**2 + (means - centre) ** 2))
        rates = centre + spread * np.linspace(-5, 5, 101)
        below = scipy.special.ndtr((rates[:, None] - means) / sds) @ self.weights
        return [float(rate) for rate in np.interp(shares, below, rates)]


def averaged(fits: Sequence[Fit], priors: Sequence[float]) -> Fit:
    """Fits of the same days, each by its prior chance and its likelihood."""
    scores = np.log(priors) + [fit.log_likelihood for fit in fits]
    shares = np.exp(scores - scores.max())
    weights = np.concatenate(
        [s * fit.weights for s, fit in zip(shares / shares.sum(), fits, strict=True)]
    )
    means, sds = np.vstack([fit.means for fit in fits]), np.vstack([fit.sds for fit in fits])
    return Fit(weights, means, sds, fits[0].noise, float(scores.max() + np.log(shares.sum())))


class Problem:
    """The days, and terms of which the first is the present rate, ready to be fitted."""

    def __init__(self, days: Series, terms: Array) -> None:
        rows = np.vstack([terms, days["mm"] - days["mm"][-1]])
        white, self._log_determinants = whiten(days["time_s"], rows, _KINDS[:, 0], _KINDS[:, 1])
        self._products = white.transpose(1, 0, 2) @ white.transpose(1, 2, 0)
        self._spare = rows.shape[1] - len(terms)
        self._sizes = _SIZES_MM[(_LEAST_BY_HAND_MM if days["lone"][-1] else 0) <= _SIZES_MM]

    def fit(self, scales: Array) -> Fit:
        """With each term's prior widened by its scale. A scale of 0 leaves the term out."""
        products = self._products * np.outer(*[np.append(scales, 1)] * 2)
        # In these axes the likelihood of each size of noise is a sum, with nothing left to solve.
        strengths, axes = np.linalg.eigh(products[:, :-1, :-1])
        along = products[:, -1:, :-1] @ axes
        variances = self._sizes**2
        totals = np.maximum(strengths, 0)[:, None] + variances[:, None]
        misfit = (products[:, -1:, -1] - (along**2 / totals).sum(axis=2)) / variances
        volume = np.log(totals).sum(axis=2) + self._spare * np.log(variances)
        score = -0.5 * (misfit + volume + self._log_determinants[:, None])
        weights = np.exp(score - score.max())
        log_likelihood = float(score.max() + np.log(weights.sum()))
        weights /= weights.sum()

        kind, size = np.nonzero(weights > 1e-6)
        shrink = 1 / totals[kind, size]
        means = np.einsum("kij,kj->ki", axes[kind], along[kind, 0] * shrink) * scales
        sds = np.sqrt(np.einsum("kij,kj->ki", axes[kind] ** 2, shrink * variances[size, None]))
        best = int(weights.sum(axis=1).argmax())
        # Alarms go by one kind of noise. Its size is taken high, which matters while days are few.
        high = np.searchsorted(np.cumsum(weights[best]), 0.85 * weights[best].sum())
        noise = Noise(float(_KINDS[best, 0]), float(_KINDS[best, 1]), float(self._sizes[high]))
        return Fit(weights[kind, size], means, sds, noise, log_likelihood)
