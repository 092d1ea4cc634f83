import io
import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile
from PIL import Image

import fissura
import fissura_jobs
from fissura.media.datasets import labelled_files
from fissura.media.extracting import Media, extract
from fissura.models import inputs, registry, shipped
from fissura.models.bundle import CARD, GRAPH, SEEN
from fissura.photos.features import PhotoSettings
from fissura.taps.features import TapSettings
from support import samples


def test_inspect_answers_in_order_and_stores_nothing(demo_home, tmp_path):
    files = {
        "a.jpg": samples.photo(1000, cracked=True),
        "b.wav": samples.recording(1000, taps=2, width_mm=4.34),
        "c.jpg": b"not a photo",
        "d.JPG": samples.photo(1001, cracked=False),
    }
    before = fissura.status(home=demo_home)
    folder = samples.write(tmp_path, files)
    cracked, taps, broken, sound = fissura.inspect(
        [folder / name for name in files], home=demo_home
    )
    assert (cracked["label"], sound["label"], cracked["size"]) == ("cracked", "sound", [256, 256])
    assert sound["probability"] < 0.5 < cracked["probability"]
    assert (taps["label"], taps["unfamiliar"], taps["simulated_model"]) == ("4.34mm", False, True)
    assert [tap["onset_s"] for tap in taps["taps"]] == pytest.approx([0.2, 0.55], abs=0.001)
    assert set(broken) == {"path", "error"}
    assert fissura.status(home=demo_home) == before


def test_a_new_home_judges_photos_and_guesses_nothing_of_taps(home, tmp_path):
    samples.write(tmp_path, {"a.wav": samples.recording(taps=2), "b.jpg": samples.photo()})
    taps, photo = fissura.inspect([tmp_path / "a.wav", tmp_path / "b.jpg"], home=home)
    assert [taps["label"], *(tap["label"] for tap in taps["taps"])] == [None] * 3
    assert (photo["label"], photo["model"]) == ("cracked", shipped.PHOTO)
    assert not home.path.exists()


def test_the_shipped_model_is_small_and_names_its_sound_class(home):
    assert sum(file.stat().st_size for file in shipped.FOLDER.iterdir()) < 10_000_000
    card = registry.load(home, "photo/shipped").card
    assert (card.sound_class, card.simulated) == ("sound", False)


def test_a_recording_of_width_classes_gets_an_estimate_with_an_interval(demo_home, tmp_path):
    samples.write(tmp_path, {"a.wav": samples.recording(1000, width_mm=4.34)})
    (answer,) = fissura.inspect(tmp_path / "a.wav", home=demo_home)
    assert answer["estimated_width_mm"] == pytest.approx(4.34, abs=0.2)
    assert 2 < answer["estimated_low_mm"] < 4.34 < answer["estimated_high_mm"] < 7


def test_input_unlike_the_training_data_is_flagged(demo_home, tmp_path):
    Image.new("RGB", (600, 400), "skyblue").save(tmp_path / "sky.png")
    vowel = sum(np.sin(np.arange(8000) * 0.04 * n) / n for n in range(1, 30)) / 4
    soundfile.write(tmp_path / "voice.wav", np.concatenate([np.zeros(4000), vowel]), 24_000)
    answers = fissura.inspect([tmp_path / "sky.png", tmp_path / "voice.wav"], home=demo_home)
    assert [(a["unfamiliar"], a["label"] is not None) for a in answers] == [(True, True)] * 2


def test_a_large_photo_is_judged_whole_and_its_heat_map_shows_where(home, tmp_path):
    for name, cracked in {"sound": (), "cracked": (4, 5)}.items():
        wall = Image.new("RGB", (768, 768))
        for place in range(9):
            tile = Image.open(io.BytesIO(samples.photo(2000 + place, place in cracked)))
            wall.paste(tile, (place % 3 * 256, place // 3 * 256))
        wall.save(tmp_path / "wall.png")
        (answer,) = fissura.inspect(tmp_path / "wall.png", heat_maps=tmp_path / "maps", home=home)
        assert answer["label"] == name
        assert tuple(np.flatnonzero(np.array(answer["tiles"]) > 0.5)) == cracked
        middles = np.asarray(Image.open(answer["heat_map"]), int)[128::256, 128::256]
        assert tuple(np.flatnonzero(middles[..., 0] - middles[..., 2] > 60)) == cracked
    assert len(list((tmp_path / "maps").iterdir())) == 2


def copy_of_tap_model(home, **changes):
    shutil.copytree(home.models / "tap/1", home.models / "tap/2")
    path = home.models / "tap/2" / CARD
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def serving(home):
    return [model["model"] for model in fissura.list_models(home=home) if model["serving"]]


def test_a_version_serves_only_once_promoted(demo_home):
    copy_of_tap_model(demo_home)
    assert fissura_jobs.score(home=demo_home) == {"scored": 0}
    assert fissura.promote("tap/2", home=demo_home)["compared"]["count"] == 120
    assert serving(demo_home) == ["tap/2", shipped.PHOTO]
    assert fissura_jobs.score(home=demo_home)["scored"] == len(samples.rows(demo_home, "taps"))
    with pytest.raises(fissura.FissuraError, match="no model"):
        fissura.promote("../tables", home=demo_home)


def test_a_worse_model_needs_force_and_then_raises_no_alert_about_old_data(demo_home):
    copy_of_tap_model(demo_home, calibration={"offset": 100})  # It calls every tap the widest.
    with pytest.raises(fissura.FissuraError, match=r"0\.167, and tap/1 of .* add --force"):
        fissura.promote("tap/2", home=demo_home)
    assert "tap/1" in serving(demo_home)

    def alerts():
        return [(a["crack"], a["kind"], a["since"]) for a in fissura.list_alerts(home=demo_home)]

    before = alerts()
    fissura.promote("tap/2", force=True, home=demo_home)
    assert fissura_jobs.score(home=demo_home)["scored"] > 0
    assert alerts() == before


def test_models_are_compared_only_on_what_neither_saw(demo_home):
    copy_of_tap_model(demo_home, calibration={"offset": 100})
    files = labelled_files(demo_home, "simulated", "tap")
    pq.write_table(files.select(["sha256", "group"]), demo_home.models / "tap/1" / SEEN)
    promoted = fissura.promote("tap/2", home=demo_home)
    assert (promoted["compared"], "not compared" in promoted["notes"][0]) == (None, True)


def test_the_shipped_model_can_serve_again(demo_home):
    fissura.promote("photo/1", force=True, home=demo_home)
    assert serving(demo_home) == ["tap/1", "photo/1"]
    fissura.promote("photo/shipped", force=True, home=demo_home)
    assert serving(demo_home) == ["tap/1", shipped.PHOTO]


@pytest.mark.parametrize(
    ("kind", "data", "wanted"),
    [
        ("tap", samples.recording(), TapSettings(frame=1024)),
        ("tap", samples.recording(), TapSettings(pre_emphasis=0.5)),
        ("photo", samples.photo(), PhotoSettings(levels_per_db=2)),
    ],
    ids=["frame", "pre-emphasis", "photo"],
)
def test_features_of_other_settings_are_made_again(kind, data, wanted):
    stored, fresh = (extract(kind, [Media.of("", data)], s)[0] for s in (None, wanted))
    if kind == "tap":
        np.testing.assert_equal(*(inputs.tap_inputs(rows, wanted) for rows in (stored, fresh)))
    else:
        np.testing.assert_equal(*(inputs.photo_inputs(rows, 0, wanted) for rows in (stored, fresh)))


def test_taps_that_were_cut_otherwise_are_refused(demo_home):
    copy_of_tap_model(demo_home, settings={"lead": 0})
    with pytest.raises(fissura.FissuraError, match="other settings"):
        fissura_jobs.evaluate("tap/2", dataset="simulated", home=demo_home)


@pytest.mark.parametrize("file", [CARD, GRAPH, SEEN])
def test_a_damaged_bundle_is_named(demo_home, file):
    (demo_home.models / "tap/1" / file).write_text("{")
    with pytest.raises(fissura.FissuraError, match=f"{file} is damaged"):
        fissura_jobs.evaluate("tap/1", dataset="simulated", home=demo_home)
