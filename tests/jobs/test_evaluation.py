import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect

from fissura import FissuraError
from fissura.models import registry, shipped
from fissura.models.scores import scores
from fissura_jobs import evaluate, ingest, train
from support import samples


def ingest_photos(home, folder, **options):
    """Seven photos, of which one that is labelled cracked is not."""
    truths = [("cracked", True)] * 2 + [("cracked", False)] + [("sound", False)] * 4
    files = {
        f"{label}/<i>{n}.jpg": samples.photo(1000 + n, real)
        for n, (label, real) in enumerate(truths)
    }
    ingest(samples.write(folder, files), home=home, **options)


def test_f1_is_that_of_the_damaged_class(home, tmp_path):
    ingest_photos(home, tmp_path / "new")
    result = evaluate(shipped.PHOTO, dataset="new", report=False, home=home)
    assert result["confusion"] == [[4, 0], [1, 2]]
    assert (result["f1"], result["accuracy"], result["report"]) == (0.8, 0.8571, None)


def test_intervals_are_over_groups_and_never_claim_perfection(home):
    def interval(groups, wrong):
        rows = pa.table({"group": groups.astype(str), "label": ["cracked"] * len(groups)})
        called = (np.arange(len(groups)) >= wrong).astype(int)
        return scores(registry.load(home, shipped.PHOTO), rows, called)["accuracy_interval"]

    assert interval(np.arange(500), 100) == pytest.approx([0.765, 0.835], abs=0.01)
    assert interval(np.arange(500) // 100, 100)[0] < 0.5
    assert 0.85 < interval(np.arange(30), 0)[0] < 0.95


def test_training_files_are_left_out_under_another_dataset_s_name_too(demo_home, tmp_path):
    photos = [p for p in samples.rows(demo_home, "photos") if p["dataset"] == "simulated"]
    folder = samples.write(
        tmp_path / "copy", {f"{p['label']}/{p['path']}": p["original"] for p in photos}
    )
    ingest(folder, home=demo_home)
    result = evaluate("photo/1", dataset="copy", report=False, home=demo_home)
    assert (result["count"], result["left_out"]) == (60, 240)
    assert result["compared"]["serving"] == shipped.PHOTO


def test_a_model_of_the_random_split_says_that_it_met_the_groups(demo_home, tmp_path):
    files = {f"{n}.wav": samples.recording(n, 1, n % 2 * 4.34) for n in range(96)}
    lines = [f"{n}.wav,{('intact', 'hollow')[n % 2]},pillar {n % 8}" for n in range(96)]
    files["manifest.csv"] = "\n".join(["path,label,group", *lines])
    ingest(samples.write(tmp_path / "pillars", files), home=demo_home)
    found = {}
    for split in ("groups", "random"):
        name = train("tap", dataset="pillars", split=split, epochs=2, ray=False, home=demo_home)[
            "model"
        ]
        found[split] = evaluate(name, dataset="pillars", report=False, home=demo_home)
    assert [(r["split"], r["groups"], r["count"]) for r in found.values()] == [
        ("groups", 2, 24),
        ("random", 8, 48),
    ]
    assert found["groups"]["random_split"]["count"] > 0


def test_labels_that_the_model_does_not_know_are_named(demo_home, tmp_path):
    ingest(
        samples.write(tmp_path / "new", {"hollow/a.wav": samples.recording(1000)}), home=demo_home
    )
    with pytest.raises(FissuraError, match="but not hollow"):
        evaluate("tap/1", dataset="new", home=demo_home)


def shown_pictures(page, report):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(Path(report).as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [Path(report).as_uri()]
    return set(page.evaluate("[...document.images].filter(i => i.naturalWidth).map(i => i.alt)"))


def test_a_tap_report_is_one_page_with_its_figures_beside_it(demo_home, page):
    result = evaluate("tap/1", dataset="simulated", home=demo_home)
    assert json.loads(Path(result["report"]).with_suffix(".json").read_text()) == result
    assert list(result["noise"]) == ["-9", "-6", "-3", "0", "3", "6"]
    assert result["widths"]["mean_error_mm"] < 0.3
    assert shown_pictures(page, result["report"]) == {
        *("Confusion", "Calibration", "Learning curves", "Accuracy in noise"),
        *("What it learnt (t-SNE)", "Log-mel map", "MFCC map", "Feature map"),
    }
    expect(page.get_by_text("say nothing about real concrete")).to_be_visible()
    expect(page.get_by_role("row").nth(1)).to_contain_text(f"{result['accuracy']:.1%}")


def test_a_photo_report_shows_the_mistakes_and_names_stay_text(home, tmp_path, page):
    name = "../<script>alert(1)</script>"
    ingest_photos(home, tmp_path / "new", dataset=name)
    report = evaluate(shipped.PHOTO, dataset=name, home=home)["report"]
    assert Path(report).parent == home.reports
    assert shown_pictures(page, report) >= {"Tile", "Spectrum", "Feature map"}
    expect(page.get_by_role("heading", level=1)).to_contain_text(name)
    mistake = page.get_by_role("article").filter(has_text="Is cracked, called sound")
    expect(mistake).to_contain_text("cracked/<i>2.jpg")
