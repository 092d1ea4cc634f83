"""What a visitor does in the dashboard, from the click until the page has answered."""

import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from playwright.sync_api import Locator, Page

from benchmarks.breadth.workloads import working_on
from benchmarks.browser import chromium
from benchmarks.timing import FISSURA, Timing, during
from fissura_stack.processes import choose_port

# Each step's name, and the part of it that is timed. What leads up to that is done by then.
Steps = Iterator[tuple[str, Callable[[], object]]]

_PATIENCE_MS = 600_000
_SETTLED = """() => document.querySelector('[data-test-script-state="notRunning"] .drawn')"""
_UPLOADS = (
    ("structures", "structures.csv"),
    ("cracks", "cracks.csv"),
    ("events", "events.csv"),
    ("readings", "logger.csv"),
    ("media", "upload.zip"),
    ("media", "new-tiles/*"),
    ("media", "photos/*"),
)
_CRACK = "structure=S-00060&crack=pier"


def visit(workload: Path) -> Iterator[tuple[str, Timing]]:
    """The memory is that of `fissura up`, with its pages."""
    ports = choose_port(), choose_port()
    address, metrics = (f"http://127.0.0.1:{port}" for port in ports)
    command = [FISSURA, "up", f"--port={ports[0]}", f"--metrics-port={ports[1]}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with working_on(workload), chromium() as page, subprocess.Popen(command, **quiet) as server:
        try:
            page.set_default_timeout(_PATIENCE_MS)
            for name, work in _steps(page, address, metrics):
                yield name, during(work, server.pid)
        finally:
            server.terminate()


def _steps(page: Page, address: str, metrics: str) -> Steps:
    def show(query: str) -> None:
        page.goto(f"{address}/?{query}")
        page.wait_for_function(_SETTLED)

    def button(name: str) -> Locator:
        return page.get_by_role("button", name=name).first

    yield "start `up`, and open the first page", lambda: (_answer(address), show(""))
    for tab, name in _UPLOADS:
        show(f"page=add&tab={tab}")
        yield f"upload {name}: preview", partial(_upload, page, name, tab == "readings")
        yield f"upload {name}: store", partial(_change, button("Store"))
    yield "scrape `/metrics`", partial(_answer, f"{metrics}/metrics")
    for name, query in {
        "Portfolio": "",
        "Structure": "structure=S-00060",
        "Crack": _CRACK,
        "Alerts": "page=alerts",
        "Review": "page=review",
        "Tables": "page=pipeline&tab=tables",
    }.items():
        yield f"open {name}", partial(show, query)
    for name, query, words in (
        ("confirm a finding", "page=review", "Confirm"),
        ("acknowledge an alert", "page=alerts", "Acknowledge"),
        ("score what is waiting", "page=pipeline", "Score what is waiting"),
    ):
        show(query)
        yield name, partial(_change, button(words))
    show(_CRACK)
    page.get_by_text("Log a gauge reading").click()
    page.get_by_label("Reading (mm)", exact=True).fill("0.4")
    yield "log a reading", partial(_change, button("Store the reading"))
    show("page=pipeline&tab=imports")
    _choose(page, "Import", "logger.csv")
    yield "withdraw an import", partial(_change, button("Withdraw"))
    for name, query, words in (
        ("the portfolio as xlsx", "", "xlsx"),
        ("a report", "structure=SIM-2", "Download report"),
    ):
        show(query)
        yield f"download {name}", partial(_download, button(words))


def _answer(url: str) -> None:
    until = time.monotonic() + _PATIENCE_MS / 1000
    while time.monotonic() < until:
        with suppress(urllib.error.URLError), urllib.request.urlopen(url) as answer:
            assert answer.read()
            return
        time.sleep(0.02)
    raise TimeoutError(url)


def _upload(page: Page, pattern: str, needs_structure: bool) -> None:
    page.locator("input[type=file]").set_input_files(files := sorted(Path().glob(pattern)))
    if needs_structure:
        _choose(page, "Structure", "SIM-5")
    page.get_by_text("Nothing is stored yet.").wait_for()
    if len(files) > 8:  # A page of them.
        page.locator(".pager", has_text=f"of {len(files):,}").wait_for()
    page.wait_for_function(_SETTLED)


def _choose(page: Page, label: str, text: str) -> None:
    field = page.get_by_role("combobox", name=label).first
    field.wait_for()
    page.wait_for_function(_SETTLED)
    field.click()
    field.fill(text)
    page.get_by_role("option").filter(has_text=text).first.click()


def _change(button: Locator) -> None:
    button.click()
    said = button.page.locator(".notice[role]").text_content()
    assert ("✓" in said, "rejected" in said) == (True, False), said
    button.page.wait_for_function(_SETTLED)


def _download(button: Locator) -> None:
    with button.page.expect_download() as started:
        button.click()
    assert started.value.path().stat().st_size
