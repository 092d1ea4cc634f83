"""A recording's bytes as one channel of samples."""

import io
import wave
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from fissura.errors import FissuraError

SUFFIXES = frozenset({".wav", ".flac", ".m4a", ".aac", ".mp3", ".ogg", ".opus", ".aif", ".aiff"})
LONGEST_S = 4 * 3600
_CUT_OFF = "the recording is cut off: it is shorter than its header says"
_STATING_LENGTH = ("flac", "mov", "aiff")  # Others' lengths may be estimates.
_RATES_HZ = range(8000, 768_001)
_BLOCK_FRAMES = 1 << 17
_MOST_OFFSET = 0.02

# FFmpeg goes by content, and would follow a playlist with a sound file's name to other files.
_FFMPEG_OPTIONS = {"format_whitelist": "flac,mov,aac,mp3,ogg,aiff,wav,w64,caf"}

Samples = NDArray[np.float32]


class Recording(NamedTuple):
    samples: Samples
    made_at: datetime | None


class _Sound(NamedTuple):
    """A recording that is open. Its blocks are frames by channels."""

    blocks: Iterator[Samples]
    rate_hz: int
    stated_s: float
    made_at: datetime | None = None


def decode(data: bytes, rate_hz: int) -> Recording:
    """Mix all channels and resample to `rate_hz`, a block at a time."""
    try:
        sound = _wav(data) if data[8:12] == b"WAVE" else _compressed(data)
        if sound.rate_hz not in _RATES_HZ:
            raise FissuraError(f"the sample rate is {sound.rate_hz} Hz, not between 8 and 768 kHz")
        _check_length(sound.stated_s)
        resampler, samples = soxr.ResampleStream(sound.rate_hz, rate_hz, 1), bytearray()
        for block in sound.blocks:
            samples += resampler.resample_chunk(_mixed(block)).data
            _check_length(len(samples) / 4 / rate_hz)
    except soundfile.LibsndfileError as error:
        raise FissuraError(f"not a readable recording: {error.error_string}") from error
    samples += resampler.resample_chunk(np.empty(0, np.float32), last=True).data
    return Recording(_centred(np.frombuffer(samples, np.float32)), sound.made_at)


def _mixed(block: Samples) -> Samples:
    channels = block.shape[1]
    return block[:, 0] if channels == 1 else block @ np.full(channels, 1 / channels, np.float32)


def _centred(samples: Samples) -> Samples:
    """Without the offset that a cheap sound card adds."""
    if not (peak := max(samples.max(initial=0), -samples.min(initial=0))) < 1e10:  # Nor is NaN.
        raise FissuraError("the recording holds impossible samples")
    if peak and abs(offset := samples.sum() / len(samples)) > _MOST_OFFSET * peak:
        samples -= offset
    return samples


def _check_length(length_s: float) -> None:
    if length_s > LONGEST_S:
        raise FissuraError(f"the recording is longer than the limit of {LONGEST_S // 3600} hours")


def _wav(data: bytes) -> _Sound:
    # A recorder that cannot go back to write the length leaves a huge one. Some count the header.
    stated = int.from_bytes(data[4:8], "little")
    if len(data) + 64 < stated < 0x7F00_0000 and data[:4] == b"RIFF":
        raise FissuraError(_CUT_OFF)
    # Most are whole files of 16 bits, which Python's own reader opens in a quarter of the time.
    with suppress(wave.Error, EOFError, RuntimeError):
        plain = wave.open(io.BytesIO(data))  # noqa: SIM115 (it is in memory)
        channels, width, rate_hz, frames = plain.getparams()[:4]
        if width == 2 and 0 < frames <= _BLOCK_FRAMES and rate_hz:
            whole = np.frombuffer(plain.readframes(frames), np.uint8)
            if len(whole) == 2 * channels * frames:
                block = whole.view(np.int16).reshape(-1, channels) * np.float32(2**-15)
                return _Sound(iter([block]), rate_hz, frames / rate_hz)
    file = soundfile.SoundFile(io.BytesIO(data))
    blocks = file.blocks(_BLOCK_FRAMES, frames=file.frames, dtype="float32", always_2d=True)
    return _Sound(blocks, file.samplerate, file.frames / file.samplerate)


def _compressed(data: bytes) -> _Sound:
    import av  # Slow to load, and WAV archives never need it.

    errors = (av.FFmpegError, IndexError, ValueError, ZeroDivisionError)
    unreadable = FissuraError("not a readable recording: damaged, cut off or not sound")

    def blocks() -> Iterator[Samples]:
        try:
            with container:
                yield from _decoded(container, stated_s)
        except errors as error:
            raise unreadable from error

    try:
        container = av.open(io.BytesIO(data), "r", options=_FFMPEG_OPTIONS)
        stream = container.streams.audio[0]
        created = container.metadata.get("creation_time")
        made_at = datetime.fromisoformat(created) if created and created[-1] == "Z" else None
        stated_s = float((stream.duration or 0) * (stream.time_base or 0))
        if not 0 < stated_s <= LONGEST_S:  # Counting its packets is much cheaper than decoding.
            with av.open(io.BytesIO(data), "r", options=_FFMPEG_OPTIONS) as again:
                ticks = sum(packet.duration or 0 for packet in again.demux(audio=0))
            _check_length(float(ticks * (stream.time_base or 0)))
    except errors as error:
        raise unreadable from error
    stated_s *= container.format.name.startswith(_STATING_LENGTH)
    return _Sound(blocks(), stream.rate, stated_s, made_at)


def _decoded(container: Any, stated_s: float) -> Iterator[Samples]:
    import av

    stream, frames = container.streams.audio[0], 0
    to_float = av.AudioResampler("fltp", rate=stream.rate, frame_size=_BLOCK_FRAMES)
    for frame in chain(container.decode(stream), [None]):
        for converted in to_float.resample(frame):
            frames += converted.samples
            yield np.asarray(converted.to_ndarray().T, np.float32)
    if not frames:
        raise ValueError("no sound")
    if frames / stream.rate < 0.9 * stated_s - 0.1:
        raise FissuraError(_CUT_OFF)
