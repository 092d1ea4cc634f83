import io
import json

import cv2
import numpy as np
import pytest
from benchmarks.rendering import DISTRACTIONS, Wall
from PIL import ExifTags, Image

import fissura
from fissura.models import shipped
from fissura.widths.centre_lines import centre_lines
from support import samples, walls


@pytest.fixture
def inspected(home, tmp_path):
    def inspect(data, **options):
        (tmp_path / "wall.jpg").write_bytes(data)
        return fissura.inspect(tmp_path / "wall.jpg", home=home, **options)[0]

    return inspect


@pytest.mark.parametrize(
    ("width_mm", "tilt_deg", "axis_deg"), [(0.1, 0, 0), (0.3, 30, 90), (0.8, 30, 0), (2, 25, 230)]
)
def test_a_marker_gives_millimetres_from_any_angle(inspected, width_mm, tilt_deg, axis_deg):
    answer = inspected(walls.photo(width_mm, tilt_deg=tilt_deg, axis_deg=axis_deg))
    assert answer["crack_width_mm"] == pytest.approx(width_mm, rel=0.1, abs=0.04)
    assert abs(answer["crack_width_mm"] - width_mm) < answer["uncertainty_mm"] < 0.05 + width_mm / 3
    assert (answer["label"], answer["marker"], answer["warnings"]) == ("cracked", 7, [])


@pytest.mark.parametrize("width_mm", [5, 15])
def test_a_gap_that_fills_much_of_a_tile_is_not_missed(inspected, width_mm):
    answer = inspected(walls.photo(width_mm, size=(2000, 1500), marker=None), mm_per_px=0.1)
    assert (answer["label"], answer["crack_width_mm"]) == ("cracked", pytest.approx(width_mm, 0.15))


@pytest.mark.parametrize("direction_deg", [0, 40, 120])
def test_length_and_direction(inspected, direction_deg):
    wall = {"length_mm": 60, "direction_deg": direction_deg, "marker": None}
    (crack,) = inspected(walls.photo(0.4, **wall, aim=(15, 0)), mm_per_px=0.1)["cracks"]
    course = Wall(**wall).course()
    across, down = course[-1] - course[0]
    assert crack["length_mm"] == pytest.approx(np.hypot(*np.diff(course, axis=0).T).sum(), rel=0.06)
    assert abs((crack["direction_deg"] + np.degrees(np.arctan2(down, across)) + 90) % 180 - 90) < 8


def test_without_a_scale_there_are_only_pixels(inspected):
    answer = inspected(walls.photo(0.8, marker=None))
    assert answer["crack_width_px"] == pytest.approx(8, rel=0.1)
    unknown = ("crack_width_mm", "uncertainty_mm", "mm_per_px", "marker", "mask")
    assert [answer[key] for key in unknown] + [answer["cracks"][0]["length_mm"]] == [None] * 6


def test_a_stated_scale_wins_and_a_marker_that_disagrees_is_named(inspected):
    answer = inspected(walls.photo(0.8), mm_per_px=0.2)
    assert answer["crack_width_mm"] == pytest.approx(1.6, rel=0.1)
    assert "marker shows 0.1 mm" in answer["warnings"][-1]
    assert inspected(walls.photo(0.8), marker_mm=25)["crack_width_mm"] == pytest.approx(0.4, 0.1)


@pytest.mark.parametrize(
    "options", [{"mm_per_px": 0}, {"mm_per_px": np.nan}, {"marker_mm": -5}, {"limit_mm": 0}]
)
def test_an_impossible_scale_or_limit_is_refused(inspected, options):
    with pytest.raises(fissura.FissuraError, match="must be"):
        inspected(samples.photo(), **options)


@pytest.mark.parametrize("distraction", [None, *DISTRACTIONS])
def test_what_is_not_a_crack_is_not_outlined(inspected, tmp_path, distraction):
    view = {"distraction": distraction, "size": (1800, 1200), "aim": (0, 0), "seed": 500}
    answer = inspected(walls.photo(0, **view), masks=tmp_path)
    assert (answer["label"], answer["cracks"], answer["crack_width_mm"]) == ("sound", [], None)
    assert not np.asarray(Image.open(answer["mask"])).any()
    beside = inspected(walls.photo(0.4, **view))
    assert (beside["label"], beside["crack_width_mm"]) == ("cracked", pytest.approx(0.4, abs=0.08))


@pytest.mark.parametrize(
    ("cause", "settings"),
    [("coarse", {"mm_per_px": 0.4}), ("blurred", {"blur_px": 3.5}), ("dark", {"exposure": 0.15})],
)
def test_a_poor_photo_is_said_to_be_so_for_the_limit_in_question(inspected, cause, settings):
    data = walls.photo(0.6, **settings)
    answer = inspected(data)
    assert answer["too"][-1] == cause
    assert answer["warnings"][-1] == f"The photo is too {cause} for a limit of 0.3 mm."
    assert inspected(data, limit_mm=1.27)["too"] == []


def test_a_sound_wall_that_is_out_of_focus_gets_a_warning(inspected):
    sharp, soft = (inspected(walls.photo(0, marker=None, blur_px=px)) for px in (0.6, 4))
    assert (sharp["too"], soft["too"]) == ([], ["blurred"])


def test_the_mask_and_the_picture_fit_the_upright_photo(inspected, tmp_path):
    upright, file, exif = Image.open(io.BytesIO(walls.photo(0.8))), io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", quality=95, exif=exif)
    answer = inspected(file.getvalue(), masks=tmp_path / "m", pictures=tmp_path / "p")
    mask, grey = np.asarray(Image.open(answer["mask"])) > 0, np.asarray(upright.convert("L"))
    crack = (grey < 70) & (np.arange(1300) > 760)
    assert mask[crack].mean() > 0.9
    assert crack[mask].mean() > 0.6
    drawn = np.asarray(Image.open(answer["picture"]), int)
    outline = drawn[..., 0] - drawn[..., 2] > 100
    apart_px = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)
    assert outline.sum() > 1600
    assert apart_px[outline].max() < 12


@pytest.mark.parametrize("size", [(32, 32), (33, 5000), (601, 603)])
def test_a_photo_of_any_size_gets_a_mask_of_its_size(inspected, tmp_path, size):
    file = io.BytesIO()
    Image.open(io.BytesIO(samples.photo())).resize(size).save(file, "JPEG")
    answer = inspected(file.getvalue(), masks=tmp_path, pictures=tmp_path)
    assert Image.open(answer["mask"]).size == size
    assert json.loads(json.dumps(answer, allow_nan=False)) == answer


def test_centre_lines_take_a_fork_apart_and_know_its_widths():
    mask = np.zeros((200, 300), np.uint8)
    mask[95:106, 10:290] = mask[10:100, 150:153] = 1
    (main, wide), (branch, narrow) = centre_lines(mask > 0)
    assert (set(main[20:-20, 1]) - {99}, np.ptp(main[:, 0])) == ({100}, pytest.approx(272, abs=8))
    assert (set(branch[:70, 0]), np.ptp(branch[:, 1])) == ({151}, pytest.approx(88, abs=4))
    assert (np.median(wide), np.median(narrow)) == pytest.approx((11, 3), abs=1)


def test_the_outline_model_is_small():
    assert sum(file.stat().st_size for file in shipped.OUTLINE_FOLDER.iterdir()) < 10_000_000


def test_real_cracks_are_outlined_better_than_by_their_darkness(real_data, home, tmp_path):
    files = sorted((real_data / "photos/deepcrack/images").iterdir())[::4]
    both = either = 0
    for file, answer in zip(files, fissura.inspect(files, masks=tmp_path, home=home), strict=True):
        truth = cv2.imread(next(file.parent.parent.glob(f"masks/{file.stem}.*")), 0) > 127
        mask = cv2.imread(answer["mask"], 0) > 0
        both, either = both + (mask & truth).sum(), either + mask.sum() + truth.sum()
    assert 2 * both / either > 0.8
