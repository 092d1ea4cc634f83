import numpy as np
from playwright.sync_api import expect

import fissura
from fissura.cracks.traces import extremes
from fissura_stack.processes import choose_port
from support import samples
from support.commands import Running


def test_thinning_a_chart_keeps_its_peaks():
    values = np.zeros(100_000)
    values[[12_345, 77_777]] = 9, -9
    kept = extremes(np.arange(100_000.0), values)
    assert len(kept) < 2100
    assert {0, 12_345, 77_777, 99_999} <= set(kept)


def test_an_empty_home_says_what_to_do_and_users_text_stays_text(home, page, tmp_path):
    nasty = "<img src=x onerror=alert(1)> ![](http://127.0.0.1:9/x) **&\"'"
    with Running("dashboard", "--home", home.path, "--port", choose_port()) as dashboard:
        page.goto(dashboard.address_of("Dashboard"))
        expect(page.get_by_text("No structures yet")).to_be_visible()
        path = samples.logger_file(tmp_path / "f.csv", [0, 0.5, 0.5])
        fissura.import_readings(
            path, structure=nasty, columns=fissura.Columns(sensor=nasty), home=home
        )
        expect(page.get_by_text("waiting to be confirmed")).to_be_visible()
        page.get_by_role("link", name=nasty).click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(nasty)
        expect(page.get_by_text("Movement (mm)", exact=True)).to_be_visible()
        expect(page.locator("img")).to_have_count(0)
