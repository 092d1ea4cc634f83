import io
import json
import shutil

import numpy as np
import pytest
import soundfile
from PIL import Image

import fissura
import fissura_jobs
from fissura.models.bundle import CARD, GRAPH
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


def test_without_models_taps_are_found_and_nothing_is_guessed(home, tmp_path):
    samples.write(tmp_path, {"a.wav": samples.recording(taps=2), "b.jpg": samples.photo()})
    taps, photo = fissura.inspect([tmp_path / "a.wav", tmp_path / "b.jpg"], home=home)
    assert [taps["label"], *(tap["label"] for tap in taps["taps"])] == [None] * 3
    assert "train photo" in photo["error"]


def test_input_unlike_the_training_data_is_flagged(demo_home, tmp_path):
    Image.new("RGB", (600, 400), "skyblue").save(tmp_path / "sky.png")
    burst = np.random.default_rng(0).normal(0, 0.2, 8000) * np.exp(-np.arange(8000) / 3000)
    soundfile.write(tmp_path / "clap.wav", np.concatenate([np.zeros(4000), burst]), 24_000)
    answers = fissura.inspect([tmp_path / "sky.png", tmp_path / "clap.wav"], home=demo_home)
    assert [(a["unfamiliar"], a["label"] is not None) for a in answers] == [(True, True)] * 2


def test_a_large_photo_is_judged_by_its_tiles(demo_home, tmp_path):
    for name, cracked in {"sound.png": (), "cracked.png": (4, 5)}.items():
        wall = Image.new("RGB", (768, 768))
        for place in range(9):
            tile = Image.open(io.BytesIO(samples.photo(2000 + place, place in cracked)))
            wall.paste(tile, (place % 3 * 256, place // 3 * 256))
        wall.save(tmp_path / name)
        assert fissura.inspect(tmp_path / name, home=demo_home)[0]["label"] + ".png" == name


def test_a_version_serves_only_once_promoted(demo_home):
    shutil.copytree(demo_home.models / "tap/1", demo_home.models / "tap/2")
    assert fissura_jobs.score(home=demo_home) == {"scored": 0}
    fissura.promote("tap/2", home=demo_home)
    serving = [model["model"] for model in fissura.list_models(home=demo_home) if model["serving"]]
    assert serving == ["tap/2", "photo/1"]
    assert fissura_jobs.score(home=demo_home)["scored"] == len(samples.rows(demo_home, "taps"))
    with pytest.raises(fissura.FissuraError, match="no model"):
        fissura.promote("../tables", home=demo_home)


def test_features_of_other_settings_are_refused(demo_home):
    path = demo_home.models / "tap/1" / CARD
    card = json.loads(path.read_text())
    card["settings"]["pre_emphasis"] = 0.9
    path.write_text(json.dumps(card))
    with pytest.raises(fissura.FissuraError, match="other settings"):
        fissura_jobs.evaluate("tap/1", dataset="simulated", home=demo_home)


@pytest.mark.parametrize("file", [CARD, GRAPH])
def test_a_damaged_bundle_is_named(demo_home, file):
    (demo_home.models / "tap/1" / file).write_text("{")
    with pytest.raises(fissura.FissuraError, match=f"{file} is damaged"):
        fissura_jobs.evaluate("tap/1", dataset="simulated", home=demo_home)
