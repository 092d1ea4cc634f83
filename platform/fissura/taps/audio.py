"""A recording's bytes as one channel of samples."""

import io
from datetime import datetime
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from fissura.errors import FissuraError

SUFFIXES = frozenset({".wav", ".flac", ".m4a", ".aac", ".mp3", ".ogg", ".opus", ".aif", ".aiff"})
_CUT_OFF = "the recording is cut off: it is shorter than its header says"
_STATING_LENGTH = ("flac", "mov", "aiff")  # Others' lengths may be estimates.
_RATES_HZ = range(8000, 768_001)

# FFmpeg goes by content, and would follow a playlist with a sound file's name to other files.
_FFMPEG_OPTIONS = {"format_whitelist": "flac,mov,aac,mp3,ogg,aiff,wav,w64,caf"}


class Recording(NamedTuple):
    samples: NDArray[np.float32]
    made_at: datetime | None


def decode(data: bytes, rate_hz: int) -> Recording:
    """Mix all channels and resample to `rate_hz`."""
    samples, own_rate_hz, made_at = _wav(data) if data[8:12] == b"WAVE" else _compressed(data)
    if own_rate_hz not in _RATES_HZ:
        raise FissuraError(f"the sample rate is {own_rate_hz} Hz, not between 8 and 768 kHz")
    if not np.abs(samples).max(initial=0) < 1e10:  # Also true of NaN.
        raise FissuraError("the recording holds impossible samples")
    return Recording(soxr.resample(samples, own_rate_hz, rate_hz), made_at)


def _wav(data: bytes) -> tuple[NDArray[np.float32], int, None]:
    # A recorder that cannot go back to write the length leaves a huge one. Some count the header.
    if len(data) + 64 < int.from_bytes(data[4:8], "little") < 0x7F00_0000 and data[:4] == b"RIFF":
        raise FissuraError(_CUT_OFF)
    try:
        frames, rate_hz = soundfile.read(io.BytesIO(data), dtype="float32")
    except soundfile.LibsndfileError as error:
        raise FissuraError(f"not a readable recording: {error.error_string}") from error
    return frames if frames.ndim == 1 else frames.mean(axis=1), rate_hz, None


def _compressed(data: bytes) -> tuple[NDArray[np.float32], int, datetime | None]:
    import av  # Slow to load, and WAV archives never need it.

    try:
        with av.open(io.BytesIO(data), "r", options=_FFMPEG_OPTIONS) as container:
            stream = container.streams.audio[0]
            to_float = av.AudioResampler("fltp")
            pieces = [
                converted.to_ndarray().mean(axis=0)
                for frame in container.decode(stream)
                for converted in to_float.resample(frame)
            ]
            created = container.metadata.get("creation_time")
            made_at = datetime.fromisoformat(created) if created and created[-1] == "Z" else None
            stated_s = (stream.duration or 0) * (stream.time_base or 0)
            cut = sum(map(len, pieces)) / stream.rate < 0.9 * stated_s - 0.1
            if cut and container.format.name.startswith(_STATING_LENGTH):
                raise FissuraError(_CUT_OFF)
            return np.concatenate(pieces), stream.rate, made_at
    except (av.FFmpegError, IndexError, ValueError, ZeroDivisionError) as error:
        raise FissuraError("not a readable recording: damaged, cut off or not sound") from error
