import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import torch
from PIL import Image

import fissura
import fissura_jobs
from fissura.media.extracting import encode_settings
from fissura.models import registry
from fissura.photos import images
from fissura.store.delta import Snapshot
from fissura.store.tables import TAPS
from fissura.taps.features import TapSettings
from fissura_jobs import cluster, tasks
from fissura_jobs.training import loop, progress
from support import samples
from support.commands import eventually


@pytest.fixture(scope="module", autouse=True)
def _ray():
    cluster.start("local")
    yield
    cluster.stop()


def test_ray_gives_the_numbers_that_inspect_gives(demo_home, tmp_path, monkeypatch):
    monkeypatch.delattr(tasks, "_while_short")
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


@pytest.mark.parametrize(
    ("worth_processes_s", "worth_ray_s", "expected"),
    [(99, 99, "this process"), (0.1, 99, "a plain process"), (0.1, 0.1, "Ray")],
)
def test_a_job_that_proves_long_moves_and_does_each_task_once(
    home, monkeypatch, worth_processes_s, worth_ray_s, expected
):
    def work(number, driver=os.getpid()):  # noqa: B008
        sum(range(1_000_000))  # Computing speaks for Ray, and waiting for plain processes.
        time.sleep(0.04)
        is_ray = "ray" in sys.modules
        return number, "this process" if os.getpid() == driver else ["a plain process", "Ray"][
            is_ray
        ]

    monkeypatch.setattr(cluster, "is_wanted", lambda _: False)
    monkeypatch.setattr(tasks, "_TRIAL_S", 0)
    monkeypatch.setattr(tasks, "_WORTH_PROCESSES_S", worth_processes_s)
    monkeypatch.setattr(cluster, "WORTH_STARTING_S", worth_ray_s)
    numbers = list(range(100 * os.cpu_count()))
    done, places = zip(*tasks.Tasks(home, None)(work, numbers, len(numbers)), strict=True)
    assert (list(done), places[0], {*places}) == (numbers, "this process", {places[0], expected})


def test_a_plain_process_that_dies_ends_the_job_with_a_message(home, monkeypatch):
    def work(_, driver=os.getpid()):  # noqa: B008
        time.sleep(0.05) if os.getpid() == driver else os._exit(1)

    monkeypatch.setattr(cluster, "is_wanted", lambda _: False)
    with pytest.raises(fissura.FissuraError, match="A worker process died"):
        list(tasks.Tasks(home, None)(work, range(2000), 2000))


def test_a_training_run_moves_to_ray_only_if_it_is_long_and_ends_the_same(demo_home, monkeypatch):
    from fissura_jobs.training import launching

    launched, launch, weights = [], launching.on_ray_train, []
    monkeypatch.setattr(cluster, "is_wanted", lambda _: False)
    monkeypatch.setattr(loop, "_SAVE_EVERY_S", 0)
    monkeypatch.setattr(
        launching,
        "on_ray_train",
        lambda work: launched.append(len(progress.read(work.folder))) or launch(work),
    )
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    for worth_s in (999, 0):
        monkeypatch.setattr(cluster, "WORTH_STARTING_S", worth_s)
        name = fissura_jobs.train("tap", dataset="simulated", epochs=3, home=demo_home)["model"]
        weights.append(safetensors.numpy.load_file(demo_home.models / name / "weights.safetensors"))
    assert launched == [1]
    np.testing.assert_equal(*weights)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_a_task_that_kills_every_worker_ends_the_job(home, monkeypatch):
    from fissura_jobs import on_ray

    monkeypatch.setattr(on_ray, "_RETRIES", 1)
    with pytest.raises(fissura.FissuraError, match="worker died 2 times"):
        list(tasks.Tasks(home, None)(os._exit, [1], 1))


def test_a_worker_s_message_reaches_the_user(demo_home, tmp_path):
    fissura_jobs.ingest(
        samples.write(tmp_path / "new", {"b.wav": samples.recording(1000)}), home=demo_home
    )
    (demo_home.models / "tap/1/model.onnx").write_text("")
    with pytest.raises(fissura.FissuraError, match=r"^\S.*model.onnx is damaged") as raised:
        fissura_jobs.score(home=demo_home)
    assert type(raised.value) is fissura.FissuraError


def test_two_workers_go_on_from_their_checkpoint_when_one_is_killed(demo_home):
    def train():
        options = {"workers": 2, "epochs": 80, "members": 1, "seed": 1}
        return fissura_jobs.train("tap", dataset="simulated", home=demo_home, **options)

    def workers():
        children = psutil.Process().children(recursive=True)
        running = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
        return [child for child in running if "RayTrainWorker" in " ".join(child.cmdline())]

    with ThreadPoolExecutor() as pool:
        run = pool.submit(train)
        (checkpoint,) = eventually(lambda: list(demo_home.runs.glob("*/checkpoint.pt")))
        _, victim = workers()
        victim.kill()
        saved = len(torch.load(checkpoint)["epochs"])
        reached = []
        eventually(lambda: reached.append(len(progress.read(checkpoint.parent))) or run.done())
        trained = run.result()
    assert saved < 80
    assert min(filter(None, reached)) >= saved
    assert (trained["model"], trained["serving"], trained["simulated"]) == ("tap/2", False, True)
    assert trained["metrics"]["accuracy"] > 0.9
    assert list(demo_home.runs.iterdir()) == []

    undisturbed = train()["model"]
    np.testing.assert_equal(
        *(
            safetensors.numpy.load_file(demo_home.models / name / "weights.safetensors")
            for name in (trained["model"], undisturbed)
        )
    )
    evaluated = fissura_jobs.evaluate("tap/2", dataset="simulated", report=False, home=demo_home)
    assert evaluated["confusion"] == trained["metrics"]["confusion"]


def test_a_worker_s_refusal_reaches_the_user(demo_home):
    for part in Snapshot(demo_home, TAPS).dataset.files:
        taps = pq.read_table(part)
        settings = pa.repeat(encode_settings(TapSettings(lead=0)), len(taps))
        pq.write_table(taps.drop_columns("settings").append_column("settings", settings), part)
    with pytest.raises(fissura.FissuraError, match=r"^These taps were cut"):
        fissura_jobs.train("tap", dataset="simulated", home=demo_home)


def test_a_sweep_stops_poor_trials_and_publishes_the_best(demo_home, tmp_path):
    (tmp_path / "sweep.toml").write_text("""
        trials = 6
        fixed = { epochs = 8, members = 1, augment = "none" }
        search = { learning_rate = [0.003, 0.0000001], frame = [256, 512] }
    """)
    tuned = fissura_jobs.tune(
        "tap", dataset="simulated", sweep=tmp_path / "sweep.toml", home=demo_home
    )
    trials, best = tuned["trials"], tuned["best"]
    assert len(trials) == 6
    assert {trial["state"] for trial in trials} == {"finished", "stopped"}
    assert all(trial["epochs"] < 8 for trial in trials if trial["state"] == "stopped")
    card = registry.load(demo_home, best["model"]).card
    assert card.epochs[-1].brier == min(t["brier"] for t in trials if t["state"] == "finished")
    assert (best["options"]["learning_rate"], card.settings["frame"]) == (
        0.003,
        best["options"]["frame"],
    )
    assert best["metrics"]["accuracy"] > 0.9


def test_a_sweep_of_two_worker_trials_finishes_on_two_cores(demo_home, tmp_path):
    (tmp_path / "sweep.toml").write_text("fixed = { epochs = 4 }\nsearch = { frame = [256, 512] }")
    tuned = fissura_jobs.tune(
        "tap",
        dataset="simulated",
        sweep=tmp_path / "sweep.toml",
        trials=3,
        workers=2,
        home=demo_home,
    )
    assert (tuned["best"]["model"], len(tuned["trials"])) == ("tap/2", 3)
    assert not any(trial["error"] for trial in tuned["trials"])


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
    options = {"epochs": 10, "batch": 8, "augment": "rotate,mirror"}
    trained = fissura_jobs.train("photo", dataset="walls", home=home, **options)
    assert (trained["metrics"]["accuracy"] > 0.8, trained["serving"]) == (True, False)


def test_more_workers_than_cores_is_refused_at_once(demo_home):
    with pytest.raises(fissura.FissuraError, match="need a CPU each"):
        fissura_jobs.train("tap", dataset="simulated", workers=4096, home=demo_home)
