"""How well each of many extra terms would fit, as the days come in one by one."""

import numpy as np
import scipy

from fissura.trends.noise import Noise, whiten
from fissura.trends.series import Array, Series


def running_scores(
    days: Series, first: int, design: Array, noise: Noise, extras: Array
) -> tuple[Array, Array]:
    """Each extra's score and size, were it fitted with `design` up to each row from `first` on.

    This is a Kalman filter's likelihood ratio test, with all its steps taken at once.
    """
    rows = np.vstack([design, days["mm"] - days["mm"][0], extras])
    kind = np.array([noise.memory_days]), np.array([noise.scatter])
    white = whiten(days["time_s"], rows, *kind)[0][:, 0] / noise.sd_mm
    design, values = white[: len(design)], white[len(design) :]

    old = design[:, :first]
    root = _inverse_root(old @ old.T)
    axes = root @ design
    along = values[:, :first] @ axes[:, :first].T
    left = values - along @ axes
    # Each new day's surprise, given all the days before it.
    news = left[:, first:] @ _inverse_root(axes[:, first:].T @ axes[:, first:]).T
    before = np.hstack([left[:, :first], along @ root])
    agreement = (before[1:] @ before[0])[:, None] + np.cumsum(news[1:] * news[0], axis=1)
    weight = np.einsum("ij,ij->i", before[1:], before[1:])[:, None] + np.cumsum(news[1:] ** 2, 1)
    weight += 1e-6
    return np.abs(agreement) / np.sqrt(weight), agreement / weight


def _inverse_root(products: Array) -> Array:
    """The inverse of the Cholesky factor of `products` plus the identity."""
    root = np.linalg.cholesky(products + np.eye(len(products)))
    return np.asarray(scipy.linalg.lapack.dtrtri(root, lower=True)[0])
