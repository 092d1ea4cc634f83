"""Everything that is measured in one photo, in pixels. A scale is applied afterwards."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Marker:
    """The corners of its black square, clockwise from its own top left."""

    id: int
    corners: np.ndarray


@dataclass(frozen=True)
class Trace:
    """One crack with its branches, as spots along their centre lines.

    `steps` is the stretch of centre line that each spot stands for, as a vector. `resolved` goes
    from 0 where the crack is narrower than the blur to 1 where its inside shows. `edges_px` is
    how soft its edges are, in the copy of the photo that it was measured in.
    """

    places: np.ndarray
    steps: np.ndarray
    widths_px: np.ndarray
    resolved: np.ndarray
    edges_px: np.ndarray

    @property
    def length_px(self) -> float:
        return float(np.linalg.norm(self.steps, axis=1).sum())

    def enlarged(self, factor: int) -> "Trace":
        places, steps = (self.places + 0.5) * factor - 0.5, self.steps * factor
        return Trace(places, steps, self.widths_px * factor, self.resolved, self.edges_px)


@dataclass(frozen=True)
class Landmarks:
    """Places on the surface, with SIFT descriptors to know them again by."""

    places: np.ndarray
    looks: np.ndarray


@dataclass(frozen=True)
class Survey:
    """`probability` is that of a crack somewhere.

    `blur_px` is a Gaussian's standard deviation, and `grey` is the level of the surface.
    """

    size: tuple[int, int]
    probability: float
    blur_px: float
    grey: float
    marker: Marker | None = None
    traces: list[Trace] = field(default_factory=list)
    landmarks: Landmarks | None = None


def encode(survey: Survey) -> bytes:
    """As MessagePack, with each array as its type, shape and bytes."""
    return msgspec.msgpack.encode(survey, enc_hook=lambda a: (a.dtype.str, a.shape, a.tobytes()))


def decode(data: bytes) -> Survey:
    return msgspec.msgpack.decode(data, type=Survey, dec_hook=_array)


def _array(_: type, stored: Any) -> NDArray[Any]:
    kind, shape, data = stored
    return np.frombuffer(data, kind).reshape(shape)
