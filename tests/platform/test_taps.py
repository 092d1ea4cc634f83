import io

import numpy as np
import pytest
import soundfile
import soxr
import torch
import torchaudio
from hypothesis import given, settings
from hypothesis import strategies as st

from fissura.errors import FissuraError
from fissura.taps import audio, widths
from fissura.taps.features import FULL_SCALE, TapSettings, cut_window, mfcc
from fissura.taps.onsets import find_onsets
from support import samples

SETTINGS = TapSettings()
RATE = SETTINGS.rate_hz


def onsets_s(data):
    return [onset / RATE for onset in find_onsets(audio.decode(data, RATE).samples, RATE)]


def test_mfcc_matches_torchaudio():
    windows = np.random.default_rng(0).normal(0, 5000, (40, SETTINGS.window)).astype(np.int16)
    signal = torchaudio.functional.preemphasis(torch.tensor(windows) / FULL_SCALE, 0.97)
    mel = torchaudio.transforms.MelSpectrogram(
        RATE, 512, hop_length=128, n_mels=40, window_fn=torch.hamming_window, center=False
    )(signal)
    dct = torchaudio.functional.create_dct(40, 40, "ortho")
    expected = dct.T @ torch.log(mel + SETTINGS.floor)
    np.testing.assert_allclose(mfcc(windows, SETTINGS), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("rate_hz", "channels", "kind"),
    [
        (48_000, 1, "WAV"),
        (16_000, 2, "WAV"),
        (44_100, 2, "FLAC"),
        (48_000, 1, "OGG"),
        (96_000, 4, "RF64"),
    ],
)
def test_onsets_are_found_to_a_millisecond(rate_hz, channels, kind):
    signal = soxr.resample(*soundfile.read(io.BytesIO(samples.recording(taps=4))), rate_hz)
    file = io.BytesIO()
    soundfile.write(file, np.tile(signal[:, None], channels), rate_hz, format=kind)
    assert onsets_s(file.getvalue()) == pytest.approx([0.2, 0.55, 0.9, 1.25], abs=0.001)


def test_a_clip_cut_at_the_strike_is_one_tap():
    signal = audio.decode(samples.recording(taps=1), RATE).samples[int(0.2 * RATE) :]
    for length_s in (0.02, 0.1, 0.3):
        assert len(find_onsets(signal[: int(length_s * RATE)], RATE)) == 1


def test_steady_sounds_hold_no_tap():
    time_s = np.arange(2 * RATE) / RATE
    for signal in (0 * time_s, np.sin(6000 * time_s), np.random.default_rng(0).normal(size=RATE)):
        assert find_onsets(signal.astype(np.float32), RATE) == []


@pytest.mark.parametrize("snr_db", [6, 0, -6])
def test_taps_are_found_in_a_steady_hiss(snr_db):
    signal = audio.decode(samples.recording(taps=4), RATE).samples
    hiss = np.random.default_rng(0).normal(0, signal.std() * 10 ** (-snr_db / 20), len(signal))
    found = np.array(find_onsets((signal + hiss).astype(np.float32), RATE)) / RATE
    assert found == pytest.approx([0.2, 0.55, 0.9, 1.25], abs=0.006)


def test_a_rustle_between_clear_taps_is_no_tap():
    signal = np.pad(audio.decode(samples.recording(taps=1), RATE).samples, (0, 5 * RATE))
    hiss = np.random.default_rng(0).normal(0, 0.001, len(signal))
    hiss[4 * RATE :][:500] *= 3
    assert len(find_onsets((signal + hiss).astype(np.float32), RATE)) == 1


def test_the_width_interval_is_never_finer_than_the_classes():
    sure, torn = [0, 1, 0, 0], [0, 0.5, 0.02, 0.48]
    expected, low, high = widths.estimate(np.array([sure, torn]), [0, 2, 4, 8]).values()
    assert (expected.tolist(), low.tolist(), high.tolist()) == ([2, 4.92], [1, 1], [3, 10])


def test_loudness_does_not_reach_the_features():
    signal = audio.decode(samples.recording(), RATE).samples
    loud, quiet = (
        cut_window(s, find_onsets(s, RATE)[0], SETTINGS)[0] for s in (signal, signal / 64)
    )
    assert np.array_equal(loud, quiet)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 9000), st.integers(0, 9000))
def test_any_stretch_of_a_recording_gives_whole_windows(start, length):
    signal = audio.decode(samples.recording(taps=1), RATE).samples[start : start + length]
    for onset in find_onsets(signal, RATE):
        window, _ = cut_window(signal, onset, SETTINGS)
        assert (len(window), np.abs(window).max()) == (SETTINGS.window, FULL_SCALE)


def test_a_playlist_is_not_followed(tmp_path):
    (tmp_path / "other.wav").write_bytes(samples.recording())
    with pytest.raises(FissuraError, match="not a readable recording"):
        audio.decode(f"ffconcat version 1.0\nfile {tmp_path}/other.wav\n".encode(), RATE)


def test_real_recordings_have_their_counted_taps(real_data):
    flange = sorted((real_data / "taps/flange-recordings").iterdir())
    assert [len(onsets_s(path.read_bytes())) for path in flange] == [20, 21, 23]
    assert not any(onsets_s(path.read_bytes()) for path in (real_data / "taps/noise").iterdir())


def test_real_sound_formats_decode(real_data):
    paths = [p for p in (real_data / "formats/audio").glob("*/*") if p.name != "LICENSE"]
    assert [len(audio.decode(path.read_bytes(), RATE).samples) > 0 for path in paths] == [True] * 9
