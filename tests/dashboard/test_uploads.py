import hashlib

import pytest
from playwright.sync_api import expect

from support import samples
from support.pages import click, says, serving, settled, upload


def drop(page, paths):
    zone = settled(page.locator(".stFileUploader section")).bounding_box()
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        where = {"x": zone["x"] + 200, "y": zone["y"] + 20}
        browser.send("Input.dispatchDragEvent", {"type": step, "data": data, **where})


@pytest.mark.parametrize("how", ["chosen", "dropped"])
def test_many_files_travel_together_and_are_stored_as_if_sent_singly(home, page, tmp_path, how):
    files = {f"Süd {n}.wav": samples.recording(n) for n in range(25)}
    samples.write(folder := tmp_path / "taps", files)
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    with serving(home) as address:
        page.goto(f"{address}/?page=add&tab=media")
        upload(page, files) if how == "chosen" else drop(page, folder.iterdir())
        expect(page.locator(".pager")).to_contain_text("of 25")
        expect(page.get_by_text("Drag and drop files here")).to_have_count(0)
        click(page, "Store", "button")
        says(page, "25 stored")
        assert sent.count("PUT") == 1
        upload(page, {"2 files.fissura-bundle": b'[["a.wav", 3], ["b.wav", 3]]\nabcd'})
        expect(page.locator(".problem")).to_contain_text("is damaged")
    stored = {row["path"]: row["sha256"] for row in samples.rows(home, "files")}
    assert stored == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
