"""Training without Ray."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import timm
import torch

import fissura
from fissura.models import inputs, registry
from fissura.models.network import Outputs
from fissura_jobs import ingest, score, train
from fissura_jobs.networks.building import build
from fissura_jobs.training import loop
from fissura_jobs.training.calibrating import calibrate
from fissura_jobs.training.folders import run_folder
from fissura_jobs.training.learning import make_lesson
from fissura_jobs.training.plan import Data, Plan
from fissura_jobs.training.recipes import choose
from support import samples

CPU = torch.device("cpu")


@pytest.fixture
def plan(demo_home):
    return Plan.make(Data.read(demo_home, "tap", "simulated"), {"epochs": 3, "members": 2}, 0)


def fitted(plan, rows=None, stop_after=None, device=CPU, **options):
    torch.manual_seed(0)
    network = build(plan.recipe, len(plan.data.classes))
    lesson = make_lesson(plan, plan.read(plan.split.seen) if rows is None else rows)
    yielded = []
    for epochs in loop.fit(network, lesson, plan.recipe, 0, device, **options):
        yielded.append(epochs[-1])
        if len(epochs) == stop_after:
            break
    return network, yielded


def test_a_run_that_is_stopped_ends_as_one_that_is_not(plan, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY_S", 0)
    whole, epochs = fitted(plan)
    fitted(plan, stop_after=1, checkpoint=tmp_path / "checkpoint.pt")
    resumed, later_epochs = fitted(plan, checkpoint=tmp_path / "checkpoint.pt")
    assert later_epochs == epochs[1:]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_a_member_learns_nothing_from_the_labels_that_validate_it(plan):
    rows = plan.read(plan.split.seen)
    labels = np.where(plan.folds(rows) == 0, "0mm", rows["label"].to_numpy())
    relabelled = rows.drop_columns("label").append_column("label", [labels])
    first, second = (fitted(plan, some)[0].heads for some in (rows, relabelled))
    assert [torch.equal(a.weight, b.weight) for a, b in zip(first, second, strict=True)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_loop_learns_in_mixed_precision(plan, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    plan = replace(plan, recipe=replace(plan.recipe, augment=(), epochs=5))
    assert fitted(plan, device=torch.device(device), mixed_precision=True)[1][-1].accuracy > 0.9


def test_training_runs_where_there_is_no_ray(demo_home):
    script = """
import sys
sys.modules["ray"] = None
import fissura_jobs
trained = fissura_jobs.train("tap", dataset="simulated", epochs=1, ray=False, home=sys.argv[1])
print(trained["model"])
"""
    done = subprocess.run(
        [sys.executable, "-c", script, demo_home.path], capture_output=True, text=True
    )
    assert done.stdout == "tap/2\n", done.stderr


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("tap", {"network": "tscnn", "transfer": False, "squeeze": False, "frame": 2048}),
        ("tap", {"features": "mfcc", "frame": 128, "members": 2}),
        ("photo", {"network": "dual-input", "branches": "spectrum", "split": "random"}),
        ("photo", {"network": "mobile-net", "branches": "image"}),
        ("photo", {"network": "hairline-net", "branches": "image"}),
    ],
)
def test_a_bundle_s_graph_gives_what_its_weights_give(demo_home, kind, options):
    name = train(kind, dataset="simulated", epochs=1, ray=False, home=demo_home, **options)["model"]
    bundle = registry.load(demo_home, name)
    assert bundle.card.recipe.items() >= options.items()
    network = build(choose(kind, options), len(bundle.card.classes)).eval()
    network.load_state_dict(safetensors.torch.load_file(bundle.folder / "weights.safetensors"))
    row = inputs.read_rows(demo_home, kind, Data.read(demo_home, kind, "simulated").files)[:1]
    settings = bundle.settings
    items = (
        inputs.tap_inputs(row, settings) if kind == "tap" else inputs.photo_inputs(row, 0, settings)
    )
    tolerance = 0.2 if options.get("network") == "hairline-net" else 1e-3  # That is in 8 bits.
    expected = network(*loop.as_tensors(items, CPU))[0].detach()
    np.testing.assert_allclose(bundle.network.run_rows(row).logits, expected, atol=tolerance)


def test_tscnn_starts_from_imagenet_and_keeps_its_first_layer(demo_home):
    plan = Plan.make(Data.read(demo_home, "tap", "simulated"), {"network": "tscnn", "epochs": 1}, 0)
    resnet = timm.create_model("resnet18.a1_in1k", pretrained=True)
    (before,), (after,) = build(plan.recipe, 6).bodies, fitted(plan)[0].bodies
    assert torch.equal(before.backbone[4].weight, resnet.layer1[0].conv1.weight)
    assert torch.equal(after.backbone[0].weight, resnet.conv1.weight.sum(1, keepdim=True))
    assert not torch.equal(after.backbone[4].weight, before.backbone[4].weight)
    assert after.excitation[1].weight.shape[:2] == (4, 64)


@pytest.mark.parametrize("branches", ["both", "image", "spectrum"])
def test_the_dual_input_network_heeds_the_branches_that_are_named(branches):
    network = build(choose("photo", {"network": "dual-input", "branches": branches}), 2).eval()
    image, spectrum = torch.randint(256, (1, 256, 256, 3)), torch.randint(256, (1, 127, 127))
    same, other_image, other_spectrum = (
        network(*pair)[0]
        for pair in [(image, spectrum), (image // 2, spectrum), (image, spectrum // 2)]
    )
    heeded = [not torch.equal(same, other) for other in (other_image, other_spectrum)]
    assert heeded == [branches != "spectrum", branches != "image"]


def test_the_card_names_the_class_that_the_user_says_means_sound(home, tmp_path):
    files = {f"{n}.wav": samples.recording(n, 4, n % 2 * 6.47) for n in range(12)}
    lines = [f"{n}.wav,{('ok', 'bad')[n % 2]}" for n in range(12)]
    ingest(
        samples.write(tmp_path / "in", files | {"manifest.csv": "\n".join(["path,label", *lines])}),
        home=home,
    )
    with pytest.raises(fissura.FissuraError, match="classes are: bad, ok"):
        train("tap", dataset="in", sound="fine", home=home)
    name = train("tap", dataset="in", sound="OK", epochs=20, ray=False, home=home)["model"]
    assert registry.load(home, name).card.sound_class == "ok"
    score(home=home)
    found = {(row["label"], row["damaged"]) for row in samples.rows(home, "findings")}
    assert found == {("ok", False), ("bad", True)}


def test_calibration_undoes_overconfidence_and_a_training_set_full_of_cracks():
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=4000)
    true_log_odds = 2 * rng.normal(2 * classes - 1)
    logits = np.stack([0 * true_log_odds, 3 * true_log_odds], axis=1)[:, None]
    found = calibrate(Outputs(logits, None, None, [(1, 1)] * 4000), classes, "photo")
    assert found.temperature == pytest.approx(3, rel=0.1)
    assert (found.cracked_share, found.offset) == (0.25, pytest.approx(np.log(1 / 3), abs=0.1))


def test_the_same_run_cannot_be_started_twice(home):
    with run_folder(home, "train", 1) as folder, run_folder(home, "train", 2):
        with pytest.raises(fissura.FissuraError, match="under way"), run_folder(home, "train", 1):
            pass
        assert folder.is_dir()


def test_a_review_replaces_a_label_and_names_its_version(demo_home):
    before = Data.read(demo_home, "tap", "simulated")
    sound = next(row for row in before.files.to_pylist() if row["label"] == "0mm")
    streamed = [
        r["sha256"]
        for r in samples.rows(demo_home, "files")
        if r["structure"] == "SIM-6" and r["kind"] == "tap"
    ]
    fissura.review([sound["sha256"], *streamed], "2.62mm", home=demo_home)
    after = Data.read(demo_home, "tap", "simulated", with_reviews=True)
    counts = [data.files["label"].to_pylist().count("2.62mm") for data in (before, after)]
    assert counts[1] == counts[0] + 3
    assert after.version["reviews"] > before.version["reviews"]
