"""Noise on tap windows, for training and for the report. This needs no torch."""

import os
from pathlib import Path

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from fissura.errors import FissuraError
from fissura.taps import audio
from fissura.taps.features import FULL_SCALE, TapSettings

Windows = NDArray[np.float32]

_MOST_WINDOWS = 2000


def with_noise(
    windows: Windows, snr_db: ArrayLike, rng: Generator, recorded: Windows | None = None
) -> Windows:
    """White noise or, for a third of the windows, a `recorded` one. Scaled as stored windows are.

    The ratio is of the powers over the window. The noise fills only the band that the tap's
    recorder passed, as noise on site would.
    """
    noise = rng.standard_normal(windows.shape, np.float32)
    if recorded is not None:
        chosen = rng.random(len(noise)) < 1 / 3
        noise[chosen] = rng.choice(recorded, chosen.sum())
    noise = scipy.fft.irfft(scipy.fft.rfft(noise) * _passed(windows), windows.shape[1])
    gain = windows.std(axis=1) / noise.std(axis=1) * 10 ** (np.asarray(snr_db) / -20)
    noisy = windows + noise * gain.astype(np.float32)[:, None]
    scaled: Windows = noisy * (FULL_SCALE / np.abs(noisy).max(axis=1, keepdims=True))
    return scaled


def read_noise(place: str | os.PathLike[str], settings: TapSettings) -> Windows:
    """Windows of a recording, or of those in a folder."""
    paths = sorted(Path(place).rglob("*")) if Path(place).is_dir() else [Path(place)]
    paths = [p for p in paths if p.suffix.lower() in audio.SUFFIXES and p.name[0] != "."]
    pieces = [np.empty((0, settings.window), np.float32)]
    for path in paths:
        try:
            samples = audio.decode(path.read_bytes(), settings.rate_hz).samples
        except FissuraError as error:
            raise FissuraError(f"{path}: {error}") from error
        whole = samples[: len(samples) // settings.window * settings.window]
        windows = whole.reshape(-1, settings.window)
        pieces.append(windows[windows.std(axis=1) > 0][:: len(windows) // _MOST_WINDOWS + 1])
    if not sum(map(len, pieces)):
        raise FissuraError(f"{place} holds no recording of noise.")
    return np.concatenate(pieces)


def _passed(windows: Windows) -> NDArray[np.bool_]:
    """The frequencies up to the last that holds more than the rounding of 16-bit samples."""
    taper = np.hanning(windows.shape[1]).astype(np.float32)
    heard = np.abs(scipy.fft.rfft(windows * taper)) > 2 * np.linalg.norm(taper)
    return np.asarray(np.arange(heard.shape[1])[::-1] >= heard[:, ::-1].argmax(axis=1)[:, None])
