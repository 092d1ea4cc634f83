import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlencode

import numpy as np
import openpyxl
from PIL import Image
from playwright.sync_api import expect

import fissura
import fissura_jobs
from fissura.cracks import queries
from support import samples
from support.commands import eventually
from support.pages import choose, click, download, fill, says, serving, title, upload

NASTY = "=1+1 <script>x</script> <img src=x> ![](http://127.0.0.1:9/x) **\"'&../.."


def test_an_empty_home_is_set_up_without_a_terminal_and_users_text_stays_text(home, page, tmp_path):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving(home) as address:
        page.goto(address)
        expect(title(page)).to_have_text("No structures yet")
        for name, words in {"Alerts": "No alert is open", "Review": "Nothing is waiting"}.items():
            click(page, name)
            expect(page.get_by_text(words)).to_be_visible()
        click(page, "Portfolio")
        click(page, "List your structures")
        for label in ("Id", "Name"):
            fill(page, label, NASTY)
        fill(page, "Latitude", 91)
        fill(page, "Longitude", 7)
        click(page, "Save the structure", "button")
        says(page, "Latitude must be within")
        fill(page, "Latitude", 50)
        click(page, "Save the structure", "button")
        says(page, f"Saved {NASTY}")

        click(page, "Photos and recordings")
        files = {"../../<img src=x>.jpg": samples.photo(), "![](x).wav": samples.recording()}
        upload(page, files | {"broken.jpg": b"?"})
        choose(page, "Structure", NASTY)
        fill(page, "Crack", NASTY)
        expect(page.locator("tbody tr").filter(has_text=f"{NASTY} {NASTY}")).to_have_count(3)
        click(page, "Store", "button")
        says(page, "2 stored, 1 rejected")

        logged = samples.logger_file(tmp_path / "f.csv", [0, 2, 2])
        fissura.import_readings(
            logged, structure=NASTY, columns=fissura.Columns(sensor=NASTY), home=home
        )
        fissura.set_crack(NASTY, NASTY, width_mm=0.1, home=home)
        fissura.add_event("step", structure=NASTY, time="2020-01-01", note=NASTY, home=home)
        fissura.acknowledge(NASTY, NASTY, note=NASTY, by=NASTY, home=home)
        photo = next(row for row in samples.rows(home, "files") if row["kind"] == "photo")
        views = [
            {},
            {"structure": NASTY, "crack": NASTY},
            {"structure": f"{NASTY}?"},
            {"file": photo["sha256"]},
            *({"page": "alerts", "tab": tab} for tab in ("acknowledged", "history")),
            *({"page": "review", "tab": tab} for tab in ("findings", "recordings")),
            {"structure": NASTY},
        ]
        for view in views:
            page.goto(f"{address}/?{urlencode(view)}")
            expect(page.locator(".drawn")).to_be_attached()
            expect(page.locator(".stMain")).to_contain_text(NASTY)
            expect(page.locator('img:not([src^="data:"]), .fissura script')).to_have_count(0)

        sheet = download(page, page.get_by_role("button", name="xlsx").last)
        cells = openpyxl.load_workbook(io.BytesIO(sheet.path().read_bytes())).active
        assert {cell.data_type for row in cells for cell in row if cell.value == NASTY} == {"s"}
        table = download(page, page.get_by_role("button", name="CSV").last).path().read_text()
        assert "\"'=1+1" in table
        assert '"=1+1' not in table
        report = download(page, page.get_by_role("button", name="Download report"))
        assert re.fullmatch(r"[\w-]+\.html", report.suggested_filename)
        assert not re.search("<script|<img src=x", report.path().read_text())
        click(page, "Models and pipeline")
        click(page, "Rejects")
        expect(page.locator("tbody")).to_contain_text("broken.jpg")
    assert not [url for url in requested if url.endswith("/x")]
    assert {path.name for path in tmp_path.iterdir()} == {"f.csv", home.path.name}


def test_a_step_a_reading_an_event_and_a_limit_are_logged_on_the_cracks_page(home, page, tmp_path):
    openings_mm = np.random.default_rng(0).normal(3, 0.002, 24 * 60)
    openings_mm[-(24 * 12 + 5) :] += 0.5
    logged = samples.logger_file(tmp_path / "f.csv", openings_mm)
    fissura.import_readings(logged, structure="B", columns=fissura.Columns(sensor="g"), home=home)
    fissura.set_crack("B", "pier", sensor="g", width_mm=0.2, limit_mm=0.4, home=home)
    with serving(home) as address:
        page.goto(f"{address}/?structure=B&crack=pier&units=in")
        expect(page.get_by_text(re.compile(r"g stepped \+0.019\d inch")).last).to_be_visible()
        click(page, "The gauge was moved", "button")
        says(page, "The step is explained")
        (row,) = queries.assessments(home)
        assert (row["status"], round(row["width_mm"], 1)) == ("too_early", 0.2)

        page.get_by_text("Limits", exact=True).click()
        fill(page, "Limit (inch)", 0.012)
        click(page, "Save the limits", "button")
        says(page, "Saved the limits")
        assert queries.assessments(home)[0]["limit_mm"] == 0.3048

        page.get_by_text("Log a gauge reading").click()
        fill(page, "Reading (inch)", 0.02)
        click(page, "Store the reading", "button")
        says(page, "The reading is stored")
        expect(title(page)).to_contain_text("Over its limit")
        assert queries.assessments(home)[0]["width_mm"] == 0.508

        page.get_by_text("Log an event").click()
        page.get_by_text("Repair", exact=True).click()
        expect(page.get_by_role("combobox", name="Sensor")).to_have_count(0)
        click(page, "Log the event", "button")
        says(page, "The event is logged")
        assert [event["kind"] for event in samples.rows(home, "events")] == ["rezero", "repair"]

        click(page, "Models and pipeline")
        click(page, "Imports")
        choose(page, "Import", "repair at")
        click(page, "Withdraw", "button")
        says(page, "1 row(s) hidden")
        assert queries.assessments(home)[0]["status"] == "over_limit"


def test_recordings_are_labelled_in_bulk_and_a_photo_gets_a_crack_and_a_scale(bridges_home, page):
    home = bridges_home
    with serving(home) as address:
        page.goto(f"{address}/?page=add&tab=media")
        upload(page, {f"pillar-{n}.wav": samples.recording(n, taps=4) for n in range(6)})
        expect(page.locator("tbody tr")).to_have_count(6)
        click(page, "Store", "button")
        click(page, "Review the findings")
        click(page, "Recordings to label (6)")
        expect(
            page.get_by_text("needs labels for 6 more group(s) and 20 more tap(s)")
        ).to_be_visible()
        sound = page.locator("audio").first
        page.wait_for_function("sound => sound.duration > 1", arg=sound.element_handle())
        for number in range(3):
            page.get_by_text(f"pillar-{number}.wav").click()
        choose(page, "Label", "intact")
        click(page, "Label the ticked", "button")
        expect(
            page.get_by_text("needs labels for 3 more group(s) and 10 more tap(s)")
        ).to_be_visible()
        choose(page, "Label", "delaminated")
        click(page, "Label all on this page", "button")
        expect(page.get_by_text("fissura train tap --dataset uploads")).to_be_visible()

        click(page, "Findings (3)")
        click(page.locator(".stColumn").filter(has_text="wall.jpg"), "Open →")
        expect(page.get_by_text("its width needs a scale")).to_be_visible()
        choose(page, "Crack", "a new one")
        fill(page, "The photo's whole width (mm)", 25.6)
        click(page, "Save", "button")
        expect(page.locator(".verdict")).to_contain_text(re.compile(r"cracked, 0\.\d+ ± "))
        (width,) = [row for row in samples.rows(home, "widths") if row["path"] == "wall.jpg"]
        assert (width["structure"], width["crack"], width["mm_per_px"]) == (
            "SIM-6",
            "a new one",
            0.1,
        )


def test_models_are_compared_and_promoted_and_taps_are_drawn(demo_home, page):
    (demo_home.reports).mkdir(exist_ok=True)
    trial = {"id": "a", "options": {"epochs": 7}, "state": "finished", "epochs": 7}
    trial |= {"brier": 0.125, "accuracy": 0.9, "error": None}
    sweep = {"best": {"model": "tap/1"}, "trials": [trial]}
    (demo_home.reports / "tap-1-sweep.json").write_text(json.dumps(sweep))
    result = fissura_jobs.evaluate("tap/1", dataset="simulated", home=demo_home)
    with serving(demo_home) as address:
        page.goto(f"{address}/?structure=SIM-6&crack=panel-4")
        expect(page.locator(".stVegaLiteChart")).to_contain_text("Estimated width (mm)")
        expect(page.get_by_alt_text("MFCC maps")).to_be_visible()
        click(page, "Models and pipeline")
        choose(page, "Model", "photo/1")
        page.get_by_text("Force").click()
        click(page, "Compare and promote", "button")
        says(page, "photo/1 serves")
        click(page, "Score what is waiting", "button")
        says(page, "304 new finding(s)")
        click(page, "Evaluations")
        expect(page.locator("tbody")).to_contain_text(f"{result['accuracy']:.2f}")
        click(page, "Open")
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(
            "tap/1"
        )
        click(page, "Sweeps")
        expect(page.locator("tbody")).to_contain_text(re.compile("epochs 7.*0.125"))
        click(page, "Tables")
        choose(page, "Table", "promotions")
        expect(page).to_have_url(re.compile("table=promotions"))
        expect(page.locator(".st-key-promotions-CSV")).to_be_visible()
        table = download(page, page.get_by_role("button", name="CSV")).path().read_text()
        assert '"photo","photo/1"' in table


class _Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        Image.new("RGB", (256, 256)).save(self.wfile, "PNG")


def test_the_map_groups_a_city_s_bridges_and_uses_tiles_when_asked(home, page, real_data):
    tiles = HTTPServer(("127.0.0.1", 0), _Tiles)
    tiles.asked = []
    threading.Thread(target=tiles.serve_forever, daemon=True).start()
    pattern = f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}.png"
    with serving(home, "--map-tiles", pattern, "--map-credit", "© Us") as address:
        page.goto(f"{address}/?page=add&tab=structures")
        upload(page, {"DC19.txt": (real_data / "structures/nbi-dc-2019.txt").read_bytes()})
        expect(page.locator("tbody")).to_contain_text("CHAIN BRIDGE")
        click(page, "Store", "button")
        says(page, "244 added")
        page.goto(f"{address}/?map=10_38.9_-77.03")
        expect(page.get_by_text("© Us")).to_be_visible()
        expect(page.locator(".pager")).to_contain_text("1 to 20 of 2")
        assert 5 < page.locator(".pin").count() < 40
        eventually(lambda: "/10/292/391.png" in tiles.asked)  # The White House is on that one.
        page.locator('.pin[title*="structures"]').last.click()
        expect(page).to_have_url(re.compile("map=12"))
        expect(page.locator(".chips")).to_contain_text(
            re.compile(r"All 1?\d\d .*In the map's area")
        )
    tiles.shutdown()
