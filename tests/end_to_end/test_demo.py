import json

import pytest
from playwright.sync_api import expect

from fissura.cracks import queries
from fissura.store.home import Home
from fissura_stack.processes import choose_port
from support import samples
from support.commands import Running, eventually, fissura
from support.pages import click

LOOPBACK = {"127.0.0.1", "::1"}


def test_the_demo_tells_its_bridges_apart(demo_run):
    ranking = queries.ranking(Home.at(demo_run.home))
    assert [(s.structure, s.status) for s in ranking] == [
        ("SIM-1", "over_limit"),
        ("SIM-2", "growing"),
        ("SIM-6", "damage_found"),
        ("SIM-4", "no_data"),
        *[(s.structure, "stable") for s in ranking[4:]],
    ]
    assert [s.simulated for s in ranking] == [True] * 6
    tables = json.loads(demo_run.stdout)["tables"]
    assert tables["findings"] == tables["taps"] + tables["photos"] > 700


def test_the_demo_stays_on_loopback_and_leaves_no_process(demo_run):
    assert demo_run.addresses
    assert demo_run.addresses <= LOOPBACK
    assert len(demo_run.children) > 5
    assert demo_run.survivors() == []


def test_the_demo_serves_while_readings_arrive_until_ctrl_c(home, page):
    def readings():
        return queries.row_counts(home)["readings"]

    with Running("demo", "--home", home.path, "--port", choose_port()) as demo:
        page.goto(demo.address_of("Dashboard"))
        ranked = page.locator(".worklist tbody tr")
        expect(ranked).to_have_count(6)
        expect(page.get_by_text("All of this data is simulated.")).to_be_visible()
        click(ranked.first, "pier-2")
        expect(page.get_by_text("Width (mm)", exact=True)).to_be_visible()
        click(page, "Models and pipeline")
        click(page, "Stream")
        expect(page.locator("tbody")).to_contain_text("fissura.readings")
        before = readings()
        eventually(lambda: readings() > before)
        demo.ctrl_c()
        assert (demo.process.returncode, demo.survivors()) == (0, []), demo.stderr
        assert demo.addresses <= LOOPBACK
        assert "Traceback" not in demo.stderr
    assert samples.rows(home, "rejects") == []


@pytest.mark.parametrize("moment", ["Starting Ray", "Epoch 1 of"])
def test_ctrl_c_before_the_end_leaves_no_process_and_no_model(home, moment):
    with Running("demo", "--home", home.path) as demo:
        demo.wait_for(moment)
        demo.ctrl_c()
        eventually(lambda: not demo.survivors(), timeout_s=5)
        assert demo.process.returncode == 130
        assert "Traceback" not in demo.stderr
    assert list(home.models.glob("*/[0-9]*")) == []


def test_the_demo_refuses_a_home_with_real_data(home):
    fissura("set", "structure", "B-12", "--home", home.path)
    assert "real data" in fissura("demo", "--home", home.path, exits=2)["error"]
