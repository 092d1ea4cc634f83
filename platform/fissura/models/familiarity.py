"""Telling input that is unlike a model's training data, from coarse features alone.

A network's own confidence is no guide: it is often highest far from what it has seen.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.models.inputs import Inputs

_MARGIN = 1.5


@dataclass(frozen=True)
class Familiar:
    """An ellipsoid round the training data's signatures."""

    centre: list[float]
    whitening: list[list[float]]
    radius: float

    @classmethod
    def fit(cls, signatures: NDArray[np.float64]) -> "Familiar":
        centre = signatures.mean(axis=0)
        covariance = np.cov(signatures, rowvar=False)
        # A few examples can lie flat along a direction in which the next one will not.
        covariance += np.diag(np.diag(covariance) * len(centre) / len(signatures) + 1e-2)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        distances = np.linalg.norm((signatures - centre) @ whitening, axis=1)
        radius = _MARGIN * float(np.quantile(distances, 0.99))
        return cls(centre.tolist(), whitening.tolist(), radius)

    def excludes(self, signatures: NDArray[np.float64]) -> NDArray[np.bool_]:
        distances = np.linalg.norm((signatures - self.centre) @ np.array(self.whitening), axis=1)
        outside: NDArray[np.bool_] = distances > self.radius
        return outside


def signatures(inputs: Inputs) -> NDArray[np.float64]:
    """For a tap, its timbre and how fast it dies away. For a tile, its colour and grain."""
    if "mfcc" in inputs:
        maps = inputs["mfcc"]
        features = [maps[:, :12].mean(axis=2), maps[:, :1, 0] - maps[:, :1, -1]]
    else:
        colour = inputs["image"][:, ::8, ::8].mean(axis=(1, 2))
        spectra = inputs["spectrum"]
        ring = np.abs(np.indices(spectra.shape[1:]) - spectra.shape[1] // 2).max(axis=0)
        bands = np.digitize(ring, [2, 5, 10])
        features = [colour, *(spectra[:, bands == band].mean(axis=1)[:, None] for band in range(4))]
    return np.hstack(features).astype(np.float64)
