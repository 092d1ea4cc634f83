"""The figures of an evaluation, beyond the plain scores."""

from typing import TypedDict

import cv2
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fissura.media import labels
from fissura.models import inputs
from fissura.models.bundle import Bundle
from fissura.models.scores import truth
from fissura.photos import images
from fissura.taps import widths
from fissura.taps.features import TapSettings, mfcc
from fissura_jobs.augmentation.noise import with_noise

SNRS_DB = (-9, -6, -3, 0, 3, 6)
_BINS = 10


class Bin(TypedDict):
    count: int
    claimed: float
    observed: float


class Reliability(TypedDict):
    """`error` is the mean gap between what was claimed and what was observed."""

    error: float
    bins: list[Bin]


class Widths(TypedDict):
    mean_error_mm: float
    within_interval: float


def reliability(probabilities: NDArray[np.float64], classes: NDArray[np.int64]) -> Reliability:
    """Of the second class's probability if there are two, else of the answer's."""
    if probabilities.shape[1] == 2:
        claimed, came_true = probabilities[:, 1], classes == 1
    else:
        claimed, came_true = probabilities.max(axis=1), probabilities.argmax(axis=1) == classes
    places = np.minimum(claimed * _BINS, _BINS - 1).astype(int)
    bins = [
        Bin(
            count=int(inside.sum()),
            claimed=round(float(claimed[inside].mean()), 4),
            observed=round(float(came_true[inside].mean()), 4),
        )
        for inside in (places == place for place in np.unique(places))
    ]
    gaps = sum(b["count"] * abs(b["claimed"] - b["observed"]) for b in bins)
    return {"error": round(gaps / len(classes), 4), "bins": bins}


def accuracy_in_noise(bundle: Bundle, taps: pa.Table) -> dict[str, float] | None:
    """By the ratio in dB of each tap's window to the white noise that is added to it."""
    if not isinstance(settings := bundle.settings, TapSettings):
        return None
    windows = inputs.tap_windows(taps, settings).astype(np.float32)
    classes, rng = truth(bundle.card.classes, taps), np.random.default_rng(0)
    found = {}
    for snr_db in SNRS_DB:
        outputs = bundle.network.run({"mfcc": mfcc(with_noise(windows, snr_db, rng), settings)})
        called = bundle.card.calibration.wholes(outputs).argmax(axis=1)
        found[str(snr_db)] = round(float((called == classes).mean()), 4)
    return found


def width_errors(
    names: list[str], probabilities: NDArray[np.float64], classes: NDArray[np.int64]
) -> Widths | None:
    if not (widths_mm := labels.widths_mm(names)):
        return None
    expected, low, high = widths.estimate(probabilities, widths_mm).values()
    actual = np.take(widths_mm, classes)
    return {
        "mean_error_mm": round(float(np.abs(expected - actual).mean()), 3),
        "within_interval": round(float(((low <= actual) & (actual <= high)).mean()), 4),
    }


def called_by_darkness(photos: pa.Table) -> NDArray[np.intp]:
    """The rule to beat: cracked if, once blurred, over 0.3% of it is under 0.6 of its median."""
    called = []
    for original in photos["original"]:
        grey = cv2.blur(np.asarray(images.decode(original.as_py()).picture.convert("L")), (5, 5))
        called.append((grey < 0.6 * np.median(grey)).mean() > 0.003)
    return np.array(called, np.intp)
