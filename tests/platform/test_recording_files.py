"""Recordings as recorders and phones save them."""

import io

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import fissura
from fissura.media.extracting import Media, extract
from fissura.taps import audio
from support import commands, samples

CLEAN, RATE_HZ = soundfile.read(io.BytesIO(samples.recording(taps=3)), dtype="float32")
ONSETS_S = [0.2, 0.55, 0.9]


def saved(sound, kind, subtype=None, rate_hz=RATE_HZ):
    soundfile.write(file := io.BytesIO(), sound, rate_hz, subtype, format=kind)
    return file.getvalue()


def encoded(sound, kind, codec):
    with av.open(file := io.BytesIO(), "w", kind) as container:
        stream = container.add_stream(codec, RATE_HZ, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.rate, frame.pts = RATE_HZ, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def taps(data):
    rows, outcome = extract("tap", [Media.of("", data)])
    assert not outcome.errors
    return rows


LOSSLESS = {
    "24-bit": saved(CLEAN, "WAV", "PCM_24"),
    "32-bit": saved(CLEAN, "WAV", "PCM_32"),
    "float": saved(CLEAN, "WAV", "FLOAT"),
    "extensible": saved(CLEAN, "WAVEX"),
    "RF64": saved(CLEAN, "RF64"),
    "stereo": saved(np.stack([CLEAN] * 2, 1), "WAV"),
    "one dead channel": saved(np.stack([CLEAN, 0 * CLEAN], 1), "WAV"),
    "eight channels": saved(np.stack([CLEAN] * 8, 1), "WAVEX", "PCM_24"),
    "FLAC": saved(CLEAN, "FLAC"),
    "AIFF": saved(CLEAN, "AIFF"),
    "ALAC": encoded(CLEAN, "ipod", "alac"),
}
LOSSY = {
    "8-bit": saved(CLEAN, "WAV", "PCM_U8"),
    "A-law": saved(CLEAN, "WAV", "ALAW"),
    "ADPCM": saved(CLEAN, "WAV", "IMA_ADPCM"),
    "clipped": saved(np.clip(20 * CLEAN, -1, 1), "WAV"),
    "offset": saved(CLEAN + 0.2, "WAV"),
    "m4a": encoded(CLEAN, "ipod", "aac"),
    "mp3": saved(CLEAN, "MP3"),
    "Vorbis": saved(CLEAN, "OGG", "VORBIS"),
    "Opus": saved(CLEAN, "OGG", "OPUS"),
    **{
        f"{rate_hz} Hz": saved(soxr.resample(CLEAN, RATE_HZ, rate_hz), "WAV", rate_hz=rate_hz)
        for rate_hz in (8000, 22_050, 44_100, 192_000)
    },
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_copy_gives_the_same_features(name):
    ours, clean = taps(LOSSLESS[name]), taps(samples.recording(taps=3))
    assert ours["onset_s"] == clean["onset_s"]
    np.testing.assert_allclose(ours["mfcc"].to_pylist(), clean["mfcc"].to_pylist(), atol=0.02)


@pytest.mark.parametrize("name", LOSSY)
def test_a_lossy_copy_has_the_same_taps(name):
    assert taps(LOSSY[name])["onset_s"].to_pylist() == pytest.approx(ONSETS_S, abs=0.005)


def test_a_recording_gives_the_same_taps_in_blocks_of_any_length(monkeypatch):
    whole = taps(samples.recording(taps=3))
    monkeypatch.setattr(audio, "_BLOCK_FRAMES", 1001)
    assert taps(samples.recording(taps=3)) == whole


def test_a_recording_of_three_hours_has_all_its_taps(tmp_path):
    minute = np.zeros(60 * 8000, np.float32)
    minute[:10_000] = soxr.resample(CLEAN, RATE_HZ, 8000)
    minute += np.random.default_rng(0).normal(0, 0.001, len(minute))
    soundfile.write(tmp_path / "long.wav", np.tile((minute * 32767).astype(np.int16), 180), 8000)
    (answer,) = fissura.inspect(tmp_path / "long.wav", home=tmp_path / "home")
    expected = [60 * minutes + onset_s for minutes in range(180) for onset_s in ONSETS_S]
    assert [tap["onset_s"] for tap in answer["taps"]] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("stated", [True, False])
def test_a_recording_past_the_limit_is_refused_cheaply(tmp_path, stated):
    with soundfile.SoundFile(tmp_path / "a.flac", "w", 8000, 1) as file:
        for _ in range(5):
            file.write(np.zeros(3600 * 8000, np.int16))
    if not stated:  # As a recorder leaves it that cannot go back to write the length.
        data = (tmp_path / "a.flac").read_bytes()
        (tmp_path / "a.flac").write_bytes(data[:22] + bytes(4) + data[26:])
    (answer,) = commands.fissura(
        "inspect", "a.flac", exits=2, cwd=tmp_path, preexec_fn=commands.capped
    )
    assert "longer than the limit of 4 hours" in answer["error"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from([samples.recording(taps=1), *LOSSLESS.values(), *LOSSY.values()]),
    st.dictionaries(st.integers(0, 120), st.sampled_from([0, 1, 127, 255]), max_size=4),
    st.one_of(st.none(), st.integers(0, 3000)),
)
def test_a_damaged_recording_is_read_or_refused_with_a_reason(data, changes, cut):
    damaged = bytearray(data)
    for place, value in changes.items():
        damaged[place] = value
    rows, outcome = extract("tap", [Media.of("", bytes(damaged[:cut]))])
    assert bool(len(rows)) != bool(outcome.errors)
    assert np.isfinite(rows["mfcc"].to_pylist()).all()
