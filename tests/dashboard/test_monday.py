import csv
import re
from datetime import UTC, datetime

from playwright.sync_api import expect

import fissura
from support import samples
from support.pages import choose, click, download, fill, says, serving, title, upload


def test_the_monday_routine(bridges_home, page, tmp_path):
    home = bridges_home
    with serving(home) as address:
        page.goto(address)
        expect(page.locator(".alerts")).to_contain_text(re.compile("SIM-1.*SIM-2.*SIM-4"))
        worst = page.locator(".worklist tbody tr").first
        expect(worst).to_contain_text(re.compile("SIM-1.*Over its limit.*over the 0.30 mm limit"))
        expect(worst.get_by_alt_text(re.compile(r"From 0\.\d\d mm to 0\.4\d mm"))).to_be_visible()

        click(worst, "pier-2")
        expect(title(page)).to_contain_text("pier-2")
        expect(page.locator(".facts")).to_contain_text(re.compile(r"Growth a year 0\.1[12]\d mm"))
        for words in ("Width (mm)", "Limit 0.30 mm", "°C", "Measured in a photo", "Forecast"):
            expect(page.get_by_text(words).first).to_be_visible()
        expect(page.locator("img.photo")).to_have_count(2)

        fill(page, "Note", "Crew goes on Tuesday")
        click(page, "Acknowledge", "button")
        says(page, "Acknowledged")
        click(page, "Alerts")
        click(page, "Who did what")
        expect(page.locator("tbody tr").first).to_contain_text("Crew goes on Tuesday")
        acknowledged = [a for a in fissura.list_alerts(home=home) if a["state"] == "acknowledged"]
        assert [(a["crack"], a["kind"]) for a in acknowledged] == [("pier-2", "over_limit")]

        click(page, "Review")
        card = page.locator(".stColumn").filter(has_text="wall.jpg")
        click(card, "It is sound", "button")
        says(page, "wall.jpg: sound")
        expect(card).to_have_count(0)
        assert fissura.list_alerts("SIM-6", home=home) == []

        click(page, "Add data")
        logged = samples.logger_file(tmp_path / "g.csv", [5.0, 5.0, 5.3, 5.3]).read_bytes()
        upload(page, {"download.csv": logged + b"\nyesterday,1"})
        choose(page, "Structure", "SIM-5")
        expect(page.locator("tbody tr")).to_contain_text(
            re.compile("opening_mm.*SIM-5.*mm.*UTC.*4")
        )
        expect(page.locator(".problem")).to_contain_text("line 6: 'yesterday' is not a time")
        before = fissura.status(home=home)["tables"]["readings"]
        click(page, "Store", "button")
        says(page, "4 added, 1 rejected")
        assert fissura.status(home=home)["tables"]["readings"] == before + 4
        click(page, "Assign its sensors")
        choose(page, "Crack", "landing")
        fill(page, "Width at first reading (mm)", 0.1)
        click(page, "Assign", "button")
        says(page, "is on landing")

        click(page, "Portfolio")
        expect(page.locator(".alerts")).to_contain_text("SIM-5")
        listed = download(page, page.get_by_role("button", name="CSV")).path().read_text()
        rows = [(row["structure"], row["status"]) for row in csv.DictReader(listed.splitlines())]
        assert rows[:3] == [("SIM-1", "over_limit"), ("SIM-5", "over_limit"), ("SIM-2", "growing")]
        click(page.locator(".worklist"), "SIM-1")
        expect(page.get_by_text("Over its limit: acknowledged")).to_be_visible()
        report = download(page, page.get_by_role("button", name="Download report"))
        assert report.suggested_filename == "SIM-1-report.html"
        assert "Crew goes on Tuesday" in report.path().read_text()


def test_a_link_holds_the_view_and_a_refresh_keeps_the_place(bridges_home, page):
    with serving(bridges_home) as address:
        page.goto(address)
        rows = page.locator(".worklist tbody tr")
        click(page, "inches")
        expect(rows.first).to_contain_text("over the 0.0118 inch limit")
        click(page.locator(".chips"), "✓ Stable 2")
        expect(rows).to_have_count(2)
        page.get_by_placeholder("Search by").fill("FOOT bridge")
        page.keyboard.press("Enter")
        expect(rows).to_have_count(1)
        page.reload()
        expect(rows).to_contain_text([re.compile("SIM-5.*inch")])
        page.go_back()
        expect(rows).to_have_count(2)

        click(page, "Portfolio")
        page.locator(".pin").filter(has_text="SIM-2").click()
        click(page, "girder-3")
        chart = page.locator(".stVegaLiteChart").first
        expect(chart).to_contain_text("Width (inch)")
        box = chart.bounding_box()
        page.mouse.move(box["x"] + 200, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 260, box["y"] + 100, steps=3)
        page.mouse.up()
        expect(page).to_have_url(re.compile("from=.*to="))
        expect(chart).to_contain_text(re.compile(r"\d\d \w{3} 20\d\d"))
        ends = [
            float(page.locator("[data-start]").get_attribute(f"data-{e}")) for e in ("start", "end")
        ]
        assert 30 < (ends[1] - ends[0]) / 86_400 < 100

        fill(page, "Note", "half a thought")
        place = page.url, page.locator(".stMain").evaluate("main => main.scrollTop = 150")
        now = datetime.now(UTC).replace(microsecond=0)
        typed = {"time": now.isoformat(), "mm": 0.5, "home": bridges_home}
        fissura.add_reading("SIM-2", "girder-3", **typed)
        expect(page.locator(".lead")).to_contain_text("girder-3 by hand: 0.0197 inch")
        expect(page.locator(".stVegaLiteChart")).to_have_count(3)
        assert "half a thought" in [n.input_value() for n in page.get_by_label("Note").all()]
        assert page.url == place[0]
        assert page.locator(".stMain").evaluate("main => main.scrollTop") > 0
