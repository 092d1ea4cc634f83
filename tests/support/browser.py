"""Chromium, which may reach this machine only."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def page():
    """A page that fails the test if it asks for anything from elsewhere."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        opened = browser.new_page(viewport={"width": 1280, "height": 900})
        requested = []
        opened.on("request", lambda request: requested.append(request.url))
        yield opened
        browser.close()
    assert not [url for url in requested if url.startswith("http") and "//127.0.0.1:" not in url]
