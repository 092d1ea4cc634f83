"""A browser's page for the tests."""

from contextlib import contextmanager

from benchmarks.browser import chromium
from playwright.sync_api import expect


@contextmanager
def page():
    """A page that fails the test if it asks for anything from elsewhere."""
    expect.set_options(timeout=60_000)
    with chromium(1280, 900) as opened:
        requested = []
        opened.on("request", lambda request: requested.append(request.url))
        yield opened
    assert not [url for url in requested if url.startswith("http") and "//127.0.0.1:" not in url]
