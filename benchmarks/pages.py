"""How long each page takes on the demo and with ten thousand structures, and the memory."""

import re
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import psutil
from playwright.sync_api import Page

import fissura
from benchmarks import portfolios
from benchmarks.browser import chromium
from benchmarks.public import row
from benchmarks.timing import FISSURA
from fissura.cracks import details
from fissura.cracks.queries import history_of
from fissura.store.home import Home
from fissura_stack.pages import pages
from fissura_stack.processes import choose_port

_ROUNDS = 5
# The large home holds the demo's bridges too, so both show the same structure and crack.
_VIEWS = {
    "Portfolio": "?",
    "Structure": "?structure=SIM-2",
    "Crack": "?structure=SIM-2&crack=girder-3",
    "Alerts": "?page=alerts",
    "Review": "?page=review",
    "Add data": "?page=add",
    "Models and pipeline": "?page=pipeline",
}
_AWAY = "?page=pipeline&tab=sweeps"
_DRAWN = """address => document.querySelector(`.drawn[data-address="${address}"]`)
    && (!address.includes("crack=") || document.querySelector(".stVegaLiteChart .mark-line"))"""
_FOLLOW = """address => {
    const link = Object.assign(document.createElement("a"), {href: address});
    document.body.append(link);
    link.click();
}"""


def main(folder: Path) -> None:
    demo, large = folder / "demo", folder / "large"
    subprocess.run([FISSURA, "demo", "--no-serve", "--home", demo], check=True)
    portfolios.add_to_copy(demo, large, 10_000)
    compare(Home.at(demo), Home.at(large))


def compare(*homes: Home) -> None:
    seconds = defaultdict(list)
    with ExitStack() as stack:
        page, addresses = stack.enter_context(chromium()), {}
        for home in homes:
            stack.enter_context(pages(home, port := choose_port(), None))
            addresses[home] = f"http://127.0.0.1:{port}/"
        for _ in range(1 + _ROUNDS):
            for name, view in _VIEWS.items():
                for home, address in addresses.items():
                    seconds["opened", name, home].append(_opened_s(page, home, address, view))
                    seconds["clicked", name, home].append(_clicked_s(page, home, view))
        _work(page, addresses[homes[-1]])
        peaks_mb = [_peak_mb(home) for home in homes]

    print("\n| page | opened: demo | large | ratio | clicked: demo | large | ratio |")
    for name in _VIEWS:
        cells = []
        for way in ("opened", "clicked"):
            # The first round loads the server's modules.
            small_s, large_s = (statistics.median(seconds[way, name, home][1:]) for home in homes)
            cells += [f"{small_s:.2f} s", f"{large_s:.2f} s", f"{large_s / small_s:.1f}x"]
        row(name, *cells)
    print("The servers' peak memory: {:.0f} MB and {:.0f} MB".format(*peaks_mb))


def _change(home: Home) -> None:
    """A new reading of the crack and a change to the alerts, so that no cache can answer."""
    now = datetime.now(UTC).isoformat()
    fissura.add_reading("SIM-2", "girder-3", sensor="cm-1", time=now, mm=_last_mm(home), home=home)
    fissura.acknowledge("SIM-4", "soffit", note=now, home=home)


@cache
def _last_mm(home: Home) -> float:
    return details.readings(home, history_of(home, "SIM-2", "girder-3"))["opening_mm"][-1].as_py()


def _opened_s(page: Page, home: Home, address: str, view: str) -> float:
    """As from a link that a colleague sent. The browser has Streamlit's scripts already."""
    _change(home)
    start_s = time.perf_counter()
    page.goto(address + view)
    page.wait_for_function(_DRAWN, arg=view)
    return time.perf_counter() - start_s


def _clicked_s(page: Page, home: Home, view: str) -> float:
    """As from another page, with Streamlit already loaded."""
    page.evaluate(_FOLLOW, _AWAY)
    page.wait_for_function(_DRAWN, arg=_AWAY)
    _change(home)
    start_s = time.perf_counter()
    page.evaluate(_FOLLOW, view)
    page.wait_for_function(_DRAWN, arg=view)
    return time.perf_counter() - start_s


def _work(page: Page, address: str) -> None:
    """What takes memory besides looking: downloads, a report and a change."""
    for view, button in (("?", "xlsx"), (f"?structure={portfolios.name(50)}", "Download report")):
        page.goto(address + view)
        with page.expect_download():
            page.get_by_role("button", name=button).first.click()
    page.goto(f"{address}?structure={portfolios.name(50)}&crack=pier")
    page.get_by_text("Log a gauge reading").click()
    page.get_by_label("Reading (mm)", exact=True).fill("0.4")
    page.get_by_role("button", name="Store the reading").click()
    page.get_by_text("The reading is stored.").wait_for()


def _peak_mb(home: Home) -> float:
    (server,) = (
        child
        for child in psutil.Process().children()
        if child.environ().get("FISSURA_HOME") == str(home.path)
    )
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
