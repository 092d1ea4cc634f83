import json
import os
import time

import pyarrow.parquet as pq
import pytest
import safetensors.numpy
from PIL import Image

import fissura
import fissura_jobs
from fissura.photos import images
from fissura_jobs import cluster, tasks
from support import samples


@pytest.fixture(scope="module", autouse=True)
def _ray():
    cluster.start("local")
    yield
    cluster.stop()


def test_ray_gives_the_numbers_that_inspect_gives(demo_home, tmp_path, monkeypatch):
    monkeypatch.delattr(tasks, "_on_threads")
    files = {"a.jpg": samples.photo(1000), "b.wav": samples.recording(1000), "c.jpg": b"broken"}
    folder = samples.write(tmp_path / "new", files)
    assert len(fissura_jobs.ingest(folder, home=demo_home)["rejected"]) == 1
    assert fissura_jobs.score(dataset="new", home=demo_home) == {"scored": 4}
    photo, recording = fissura.inspect([folder / "a.jpg", folder / "b.wav"], home=demo_home)
    found = [row for row in samples.rows(demo_home, "findings") if row["dataset"] == "new"]
    found.sort(key=lambda row: (row["path"], row["tap"]))
    assert [(row["label"], row["probability"]) for row in found] == [
        (answer["label"], answer["probability"]) for answer in [photo, *recording["taps"]]
    ]


def test_a_job_that_proves_long_moves_to_ray_and_does_each_task_once(monkeypatch):
    monkeypatch.setattr(cluster, "is_wanted", lambda _: False)
    monkeypatch.setattr(tasks, "_TRIAL_S", 0)
    numbers = list(range(4 * os.cpu_count()))
    for more_like_it, uses_ray in [(0, False), (1000, True)]:
        results = tasks.run_tasks(
            lambda n: (time.sleep(0.05) or n, os.getpid()), numbers, None, more_like_it
        )
        done, processes = zip(*results, strict=True)
        assert (sorted(done), set(processes) != {os.getpid()}) == (numbers, uses_ray)


def test_a_worker_s_message_reaches_the_user(demo_home, tmp_path):
    fissura_jobs.ingest(
        samples.write(tmp_path / "new", {"b.wav": samples.recording(1000)}), home=demo_home
    )
    (demo_home.models / "tap/1/model.onnx").write_text("")
    with pytest.raises(fissura.FissuraError, match=r"^\S.*model.onnx is damaged") as raised:
        fissura_jobs.score(home=demo_home)
    assert type(raised.value) is fissura.FissuraError


def test_two_workers_train_a_bundle_that_is_scored_on_unseen_groups(demo_home):
    trained = fissura_jobs.train(
        "tap", dataset="simulated", workers=2, epochs=5, seed=1, home=demo_home
    )
    assert (trained["model"], trained["serving"], trained["simulated"]) == ("tap/2", False, True)
    assert trained["metrics"]["accuracy"] > 0.9
    folder = demo_home.models / "tap/2"
    assert json.loads((folder / "card.json").read_text())["sound_class"] == "0mm"
    assert safetensors.numpy.load_file(folder / "weights.safetensors")["head.4.bias"].shape == (6,)
    seen = set(pq.read_table(folder / "seen.parquet")["sha256"].to_pylist())
    taps = [tap for tap in samples.rows(demo_home, "taps") if tap["dataset"] == "simulated"]
    evaluated = fissura_jobs.evaluate("tap/2", dataset="simulated", home=demo_home)
    assert evaluated["count"] == sum(tap["sha256"] not in seen for tap in taps) == 120
    assert evaluated["confusion"] == trained["metrics"]["confusion"]


def test_photos_larger_than_a_tile_are_learnt_from_their_cracked_tiles(home, tmp_path):
    for number in range(60):
        label = ("sound", "cracked")[number % 2]
        wall = Image.new("RGB", (768, 256))
        for place in range(3):
            tile = samples.photo(3 * number + place, cracked=label == "cracked" and place > 0)
            wall.paste(images.decode(tile).picture, (256 * place, 0))
        (tmp_path / "walls" / label).mkdir(parents=True, exist_ok=True)
        wall.save(tmp_path / "walls" / label / f"{number}.jpg", quality=90)
    fissura_jobs.ingest(tmp_path / "walls", home=home)
    assert (
        fissura_jobs.train("photo", dataset="walls", epochs=12, home=home)["metrics"]["accuracy"]
        > 0.8
    )


def test_more_workers_than_cores_is_refused_at_once(demo_home):
    with pytest.raises(fissura.FissuraError, match="need a CPU each"):
        fissura_jobs.train("tap", dataset="simulated", workers=4096, home=demo_home)
