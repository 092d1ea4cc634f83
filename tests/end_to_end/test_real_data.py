"""The README's steps, on public data."""

import json
import shutil
from functools import partial
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from fissura_stack.processes import choose_port
from support import commands
from support.commands import Running, eventually, need


@pytest.fixture
def fissura(tmp_path):
    return partial(commands.fissura, cwd=tmp_path)


def test_taps_from_archive_to_answer(fissura, real_data):
    pillars, flange = real_data / "taps/concrete-pillars", real_data / "taps/flange-recordings"
    assert fissura("ingest", pillars, "--dataset", "pillars")["taps"] == 508
    assert fissura("ingest", flange)["taps"] == 64
    assert fissura("train", "tap", "--dataset", "pillars")["model"] == "tap/1"
    scores = fissura("evaluate", "tap/1", "--dataset", "pillars")
    assert (scores["groups"], scores["count"] + scores["left_out"]) == (7, 508)
    assert scores["accuracy"] > 0.6
    assert scores["random_split"]["accuracy"] > 0.9
    assert fissura("score") == {"scored": 572}
    concrete, steel = fissura(
        "inspect", pillars / "delaminated/badConcrete1-01.wav", flange / "0ftlbF1A2.m4a"
    )
    assert (concrete["label"], concrete["unfamiliar"]) == ("delaminated", False)
    assert (len(steel["taps"]), steel["unfamiliar"]) == (20, True)


def test_the_shipped_model_on_photos_that_it_never_saw(fissura, real_data):
    photos, pictures = real_data / "photos", real_data / "formats/images"
    assert fissura("ingest", photos / "sdnet2018/test")["photos"] == 2_500
    scores = fissura("evaluate", "photo/shipped", "--dataset", "test")
    assert (scores["groups"], scores["left_out"]) == (21, 0)
    assert scores["f1"] > 0.72 > 0.3 > scores["baseline"]["f1"]
    assert scores["unfamiliar"] < 50
    crack, landscape = fissura(
        "inspect", photos / "deepcrack/images/11113.jpg", *pictures.glob("exif*/Landscape_1.jpg")
    )
    assert (crack["label"], landscape["unfamiliar"]) == ("cracked", True)


def test_photos_from_archive_to_a_model_of_one_s_own(fissura, real_data):
    # SDNET2018's hairlines take minutes to learn. These wider cracks take one epoch.
    fissura("ingest", real_data / "photos/ozgenel")
    trained = fissura("train", "photo", "--dataset", "ozgenel", "--epochs", 1)
    assert (trained["metrics"]["f1"] > 0.9, trained["serving"]) == (True, False)


def test_readings_from_kafka_to_chart_and_alert(fissura, real_data, kafka, page, tmp_path):
    need(shutil.which("prometheus"), "Prometheus")
    brezno = real_data / "sensors/rock-slovenia/brezno.csv"
    assert (
        fissura(
            "stream",
            "replay",
            brezno,
            "--kafka",
            kafka,
            "--structure",
            "Brezno",
            "--sensor",
            "cm-1",
        )["sent"]
        == 11_450
    )
    assert fissura("stream", "run", "--kafka", kafka, "--until-idle")["stored"] == 11_450
    assert fissura("export", "readings", "readings.parquet") == {"rows": 11_450}

    def firing(url, pick):
        alerts = pick(json.load(urlopen(url)))
        return {(a["labels"]["alertname"], a["labels"].get("structure")) for a in alerts}

    ports = ["--port", choose_port(), "--metrics-port", choose_port()]
    with Running("up", "--prometheus", *ports, cwd=tmp_path) as up:
        prometheus = partial(
            firing,
            f"{up.address_of('Prometheus')}/api/v1/alerts",
            lambda answer: [a for a in answer["data"]["alerts"] if a["state"] == "firing"],
        )
        page.goto(up.address_of("Dashboard"))
        # Its step of 2022 is long over.
        assert eventually(prometheus) == {("CrackSensorSilent", "Brezno")}
        fissura(
            "set", "crack", "Brezno", "main", "--sensor", "cm-1", "--width-mm", 1, "--limit-mm", 0.6
        )
        eventually(lambda: ("CrackOverLimit", "Brezno") in prometheus())
        manager = f"{up.address_of('Alertmanager')}/api/v2/alerts"
        eventually(lambda: ("CrackOverLimit", "Brezno") in firing(manager, list))

        page.get_by_role("link", name="main", exact=True).last.click()
        expect(page.get_by_text("Limit 0.60 mm", exact=True)).to_be_visible()
        lines = page.locator(".mark-line path")
        assert sum(line.get_attribute("d").count("L") for line in lines.all()) > 1000
        up.ctrl_c()
        assert (up.process.returncode, up.survivors()) == (0, [])
