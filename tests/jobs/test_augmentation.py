import numpy as np
import pytest
import soundfile
import soxr

from fissura import FissuraError
from fissura.taps.features import TapSettings
from fissura_jobs.augmentation import drawing, photos, taps
from fissura_jobs.augmentation.noise import read_noise, with_noise

SETTINGS = TapSettings()
TIME_S = np.arange(SETTINGS.window) / SETTINGS.rate_hz
BEEP = 10_000 * np.sin(2 * np.pi * 3000 * TIME_S) * np.exp(-(((TIME_S - 0.05) / 0.012) ** 2))
GREY = np.full((256, 256, 3), 150, np.uint8)


def changes(chain):
    """Of each changed copy: its pitch, its middle and its power, against the original's."""
    windows = np.tile(BEEP.astype(np.float32), (160, 1))
    changed = taps.augment(windows, [chain], np.random.default_rng(0))
    assert changed.shape == windows.shape
    is_changed = (changed != windows).any(axis=1)
    assert 0.2 < is_changed.mean() < 0.8  # Originals stay among their copies.
    both = np.vstack([BEEP, changed[is_changed]])
    power = both**2
    found = np.array(
        [abs(np.fft.rfft(both)).argmax(axis=1), power @ TIME_S / power.sum(1), power.sum(1)]
    )
    return found[:, 1:] / found[:, :1]


def test_shift_moves_a_tap_and_volume_scales_it():
    pitch, middle, power = changes("shift")
    assert (np.allclose([pitch, power], 1), middle.min() < 0.97, middle.max() > 1.03) == (True,) * 3
    pitch, middle, power = changes("volume")
    assert (np.allclose([pitch, middle], 1), power.min() < 0.7, power.max() > 1.4) == (True,) * 3


def test_stretch_is_faster_at_the_same_pitch_and_zoom_is_slower():
    pitch, middle, _ = changes("stretch")
    assert (np.allclose(pitch, 1, atol=0.005), middle.max() < 0.97) == (True, True)
    pitch, middle, _ = changes("zoom")
    assert (pitch.max() < 1, np.allclose(pitch * middle, 1, atol=0.01)) == (True, True)


def test_a_combination_does_each_of_its_parts():
    pitch, middle, power = changes("shift+volume+zoom")
    assert (pitch.max() < 1, np.ptp(pitch * middle) > 0.05, np.ptp(power) > 0.5) == (True,) * 3


@pytest.mark.parametrize("snr_db", [-9, 6])
def test_noise_has_the_stated_ratio_within_the_recorder_s_band(snr_db):
    rng = np.random.default_rng(0)
    tap = np.rint(soxr.resample(rng.normal(0, 5000, 2000), 16_000, 24_000)[300:][: SETTINGS.window])
    noisy = with_noise(np.tile(tap.astype(np.float32), (200, 1)), snr_db, rng)
    signal = np.outer(noisy @ tap / (tap @ tap), tap)
    assert 20 * np.log10(signal.std() / (noisy - signal).std()) == pytest.approx(snr_db, abs=0.2)
    power = (abs(np.fft.rfft(noisy)) ** 2).mean(axis=0)
    assert power[len(power) * 3 // 4 :].sum() < 0.001 * power.sum()


def test_recorded_noise_is_mixed_in(tmp_path):
    with pytest.raises(FissuraError, match="no recording"):
        read_noise(tmp_path, SETTINGS)
    soundfile.write(tmp_path / "hum.wav", np.sin(np.arange(48_000) * 2 * np.pi / 48) / 2, 48_000)
    windows = np.tile(BEEP.astype(np.float32), (90, 1))
    noisy = with_noise(windows, -9, np.random.default_rng(0), read_noise(tmp_path, SETTINGS))
    loudest_hz = abs(np.fft.rfft(noisy)).argmax(axis=1) * SETTINGS.rate_hz / SETTINGS.window
    assert 20 < (abs(loudest_hz - 1000) < 20).sum() < 40


def test_a_drawn_crack_is_dark_where_its_cover_says():
    rng = np.random.default_rng(0)
    for _ in range(50):
        tile, cover = drawing.draw_crack(GREY, (0.8, 70), rng)
        assert cover.sum() > 20
        assert np.average(tile[..., 0], weights=cover) < 145
        assert np.median(tile[cover == 0]) == 150


def test_only_drawn_cracks_change_a_label():
    rng = np.random.default_rng(0)
    marked = [photos.augment(GREY, False, ["marks", "zoom", "crop"], rng) for _ in range(100)]
    assert any((tile != GREY).any() for tile, _, _ in marked)
    assert not any(cracked or cover.any() for _, cracked, cover in marked)
    drawn = [photos.augment(GREY, False, ["cracks", "rotate"], rng) for _ in range(100)]
    assert any(cracked for _, cracked, _ in drawn)
    assert all(cracked == cover.any() == (tile != GREY).any() for tile, cracked, cover in drawn)


def test_a_close_up_keeps_the_crack_in_the_picture():
    cracked, rng = GREY.copy(), np.random.default_rng(0)
    cracked[20:24, 150:] = 20
    dark = [(photos.augment(cracked, True, ["zoom"], rng).tile < 60).mean() for _ in range(100)]
    assert min(dark) >= (cracked < 60).mean()
    assert max(dark) > 4 * min(dark)
