"""Telling input that is unlike a model's training data, from coarse features alone.

A network's own confidence is no guide: it is often highest far from what it has seen.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fissura.models.inputs import Inputs

# Beyond the distance that holds 99% of the training data. Taps come from few places.
_MARGINS = {"tap": 1.5, "photo": 1.2}
_BLOCKS = 8


@dataclass(frozen=True)
class Familiar:
    """An ellipsoid round the training data's signatures."""

    centre: list[float]
    whitening: list[list[float]]
    radius: float

    @classmethod
    def fit(cls, signatures: NDArray[np.float64], kind: str) -> "Familiar":
        centre = signatures.mean(axis=0)
        covariance = np.cov(signatures, rowvar=False)
        # A few examples can lie flat along a direction in which the next one will not.
        covariance += np.diag(np.diag(covariance) * len(centre) / len(signatures) + 1e-2)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        distances = np.linalg.norm((signatures - centre) @ whitening, axis=1)
        radius = _MARGINS[kind] * float(np.quantile(distances, 0.99))
        return cls(centre.tolist(), whitening.tolist(), radius)

    def excludes(self, signatures: NDArray[np.float64]) -> NDArray[np.bool_]:
        distances = np.linalg.norm((signatures - self.centre) @ np.array(self.whitening), axis=1)
        outside: NDArray[np.bool_] = distances > self.radius
        return outside


def signatures(inputs: Inputs) -> NDArray[np.float64]:
    features = _of_taps(inputs["mfcc"]) if "mfcc" in inputs else _of_tiles(**inputs)
    return np.column_stack(features).astype(np.float64)


def _of_taps(maps: NDArray[np.float32]) -> list[NDArray[np.floating]]:
    """The timbre, and how it dies away from the strike to the ringing and from that to the tail."""
    ends = np.ceil(np.array([0.18, 0.43]) * maps.shape[2]).astype(int)
    early, middle, late = (part.mean(axis=2) for part in np.split(maps[:, :4], ends, axis=2))
    return [maps[:, :24].mean(axis=2), early - middle, middle - late]


def _of_tiles(image: NDArray[np.uint8], spectrum: NDArray[np.uint8]) -> list[NDArray[np.floating]]:
    """Colour and grain, apart from exposure, and how even they are. Concrete's are, a scene's not.

    The factors bring each to a spread of about one on concrete.
    """
    planes = image[:, ::4, ::4].transpose(0, 3, 1, 2).astype(np.float32) + 10
    side = planes.shape[2]
    pooling = np.eye(_BLOCKS, dtype=np.float32).repeat(side // _BLOCKS, axis=1) * _BLOCKS / side
    blocks = pooling @ planes @ pooling.T
    tint = np.log(blocks[:, ::2] / blocks[:, 1:2])
    steps = np.abs(planes[:, 1] - np.roll(planes[:, 1], 1, axis=2))
    grain = np.log(pooling @ steps @ pooling.T / blocks[:, 1] + 0.003)
    brightness = np.log(blocks.mean(axis=(1, 2, 3)))
    ring = np.abs(np.indices(spectrum.shape[1:]) - spectrum.shape[1] // 2).max(axis=0)
    bands = np.digitize(ring, [2, 5, 10])
    return [
        10 * tint.mean(axis=(2, 3)),
        30 * tint.std(axis=(2, 3)).sum(axis=1),
        5 * grain.std(axis=(1, 2)),
        brightness,
        *(spectrum[:, bands == band].mean(axis=1) / 15 - 4 * brightness for band in range(3)),
    ]
