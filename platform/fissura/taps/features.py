"""A tap's fixed window and its MFCC map."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

FULL_SCALE = 32767
_BATCH = 32  # Larger batches fall out of the processor's cache.


@dataclass(frozen=True)
class TapSettings:
    """Stored with every tap and every model. Lengths are in samples."""

    rate_hz: int = 24_000  # The bands that tell crack widths apart reach 11 kHz.
    lead: int = 320  # Enough that a frame's taper does not hide the strike.
    window: int = 2432
    pre_emphasis: float = 0.97
    frame: int = 512
    hop: int = 128
    mels: int = 40
    floor: float = 0.3  # Added before the log, so that a recorder's own hiss does not count.

    @property
    def shape(self) -> tuple[int, int]:
        """Coefficients by frames. None is dropped, so the log-mel map can be had back."""
        return self.mels, (self.window - self.frame) // self.hop + 1

    @property
    def cut(self) -> tuple[int, int, int]:
        """What fixes the stored window. The other settings can be changed afterwards."""
        return self.rate_hz, self.lead, self.window


def cut_window(
    samples: NDArray[np.float32], onset: int, settings: TapSettings
) -> tuple[NDArray[np.int16], float]:
    """The window at `onset`, at full scale, and its peak before that.

    Clip length and loudness would otherwise give a label away.
    """
    start = onset - settings.lead
    piece = samples[max(start, 0) : start + settings.window]
    peak = float(np.abs(piece).max())
    window = np.zeros(settings.window, np.int16)
    window[max(-start, 0) :][: len(piece)] = np.rint(piece * (FULL_SCALE / peak))
    return window, peak


def mfcc(
    windows: NDArray[np.int16] | NDArray[np.float32], settings: TapSettings
) -> NDArray[np.float32]:
    """One map of coefficients by frames for each window."""
    taper, filters, dct = _matrices(settings)
    maps = np.empty((len(windows), *settings.shape), np.float32)
    for start in range(0, len(windows), _BATCH):
        signal = windows[start : start + _BATCH] * np.float32(1 / FULL_SCALE)
        signal[:, 1:] -= np.float32(settings.pre_emphasis) * signal[:, :-1]
        frames = sliding_window_view(signal, settings.frame, axis=1)[:, :: settings.hop]
        spectrum = scipy.fft.rfft(frames * taper)
        power = spectrum.real**2 + spectrum.imag**2
        log_mel = np.log(power @ filters + np.float32(settings.floor))
        maps[start : start + _BATCH] = (log_mel @ dct).transpose(0, 2, 1)
    return maps


@cache
def _matrices(settings: TapSettings) -> list[NDArray[np.float32]]:
    """The periodic Hamming window, triangular mel filters and orthonormal DCT."""
    top_mel = 2595 * np.log10(1 + settings.rate_hz / 2 / 700)
    edges_hz = 700 * (10 ** (np.linspace(0, top_mel, settings.mels + 2) / 2595) - 1)
    bins_hz = np.fft.rfftfreq(settings.frame, 1 / settings.rate_hz)
    filters = [np.interp(bins_hz, edges_hz[i : i + 3], [0, 1, 0]) for i in range(settings.mels)]
    dct = scipy.fft.dct(np.eye(settings.mels), norm="ortho")
    taper = np.hamming(settings.frame + 1)[:-1]
    return [np.ascontiguousarray(m, np.float32) for m in (taper, np.transpose(filters), dct)]
