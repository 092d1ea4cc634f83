import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import fissura


def profile(width_px, blur_px=0.8, darkness=0.87, centre=20.3, length=41):
    places = np.arange(length) - centre
    inside = ndtr((places + width_px / 2) / blur_px) - ndtr((places - width_px / 2) / blur_px)
    return 160 * (1 - darkness * inside)


@pytest.mark.parametrize("blur_px", [0.7, 1.5, 3])
@pytest.mark.parametrize("width_px", [0.2, 0.6, 1.5, 4, 12])
def test_the_width_holds_below_a_pixel_and_through_blur(width_px, blur_px):
    found = fissura.profile_width_px(profile(width_px, blur_px, centre=30.3, length=61))
    assert found == pytest.approx(width_px, rel=0.09)


def test_a_wide_crack_that_is_full_of_dust_is_no_narrower():
    assert fissura.profile_width_px(profile(10, darkness=0.35)) == pytest.approx(10, abs=0.2)


def test_exposure_units_and_direction_do_not_matter():
    levels = profile(1.2, centre=9)
    same = [levels / 255, levels[::-1], list(levels), np.rint(levels * 256).astype(np.uint16)]
    expected = fissura.profile_width_px(levels)
    assert [fissura.profile_width_px(one) for one in same] == pytest.approx([expected] * 4, 1e-3)


def test_an_even_surface_and_the_edge_of_a_shadow_have_no_width():
    assert fissura.profile_width_px([120] * 30) == 0
    assert fissura.profile_width_px([60] * 12 + [90] + [150] * 17) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    "levels", [[], [9, 1, 9], [[9] * 9] * 2, [np.nan] * 9, [-1] * 9, [0] * 9, "123456789x", None]
)
def test_what_is_no_profile_is_refused(levels):
    with pytest.raises(fissura.FissuraError):
        fissura.profile_width_px(levels)


def test_real_profiles_agree_with_a_crack_gauge(real_data):
    table = pd.read_csv(real_data / "photos/width-profiles/profiles.csv")
    found = [fissura.profile_width_px(np.array(line.split(), float)) for line in table["profile"]]
    assert np.abs(found - table["width_px"]).mean() < 0.25
