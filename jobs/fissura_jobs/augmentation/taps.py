"""Changes to a batch of tap windows that training should see past, by name."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
import torchaudio
from numpy.random import Generator
from torch import Tensor

from fissura_jobs.augmentation.noise import Windows, with_noise

_AT_ONCE = 8  # Windows that share one draw of a speed.
_NOISY_SHARE = 0.85
_SNR_DB = (-13, 5)


def augment(
    windows: Windows, chains: Sequence[str], rng: Generator, recorded: Windows | None = None
) -> Windows:
    """A chain is one name, or several joined by `+`. Each chain stands for one more copy of a tap.

    So a window is left as it is, or gets one of them. `noise` is then added to most.
    """
    named = [chain.split("+") for chain in chains]
    copies = [[], *filter(None, ([name for name in names if name != "noise"] for names in named))]
    pieces = []
    for piece in torch.split(torch.from_numpy(windows), _AT_ONCE):
        for name in copies[rng.integers(len(copies))]:
            piece = _CHANGES[name](piece, rng)
        pieces.append(torch.nn.functional.pad(piece, (0, windows.shape[1] - piece.shape[1])))
    changed: Windows = torch.cat(pieces).numpy()
    if any("noise" in names for names in named):
        noisy = rng.random(len(changed)) < _NOISY_SHARE
        snr_db = rng.uniform(*_SNR_DB, noisy.sum())
        changed[noisy] = with_noise(changed[noisy], snr_db, rng, recorded)
    return changed


def _shift(windows: Tensor, rng: Generator) -> Tensor:
    """By up to 5 ms either way."""
    return torch.nn.functional.pad(windows, (int(rng.integers(-120, 121)), 0))


def _volume(windows: Tensor, rng: Generator) -> Tensor:
    louder: Tensor = torchaudio.functional.gain(windows, rng.uniform(-6, 6))
    return louder


def _stretch(windows: Tensor, rng: Generator) -> Tensor:
    """Faster, at the same pitch."""
    taper = torch.hann_window(256)
    frames = torch.stft(windows, 256, 64, window=taper, return_complex=True)
    advance = torch.linspace(0, np.pi * 64, frames.shape[1])[:, None]
    faster = torchaudio.functional.phase_vocoder(frames, rng.uniform(1.05, 1.25), advance)
    return torch.istft(faster, 256, 64, window=taper)


def _zoom(windows: Tensor, rng: Generator) -> Tensor:
    """Slower, and so lower."""
    return _at_speed(windows, int(rng.integers(90, 100)))


def _detune(windows: Tensor, rng: Generator) -> Tensor:
    """As another pillar of slightly other size would sound."""
    return _at_speed(windows, int(rng.integers(94, 107)))


def _at_speed(windows: Tensor, percent: int) -> Tensor:
    resampled: Tensor = _resampler(percent)(windows)
    return resampled


@cache
def _resampler(percent: int) -> torch.nn.Module:
    resampler: torch.nn.Module = torchaudio.transforms.Resample(percent, 100)
    return resampler


_CHANGES: dict[str, Callable[[Tensor, Generator], Tensor]] = {
    "shift": _shift,
    "volume": _volume,
    "stretch": _stretch,
    "zoom": _zoom,
    "detune": _detune,
}
