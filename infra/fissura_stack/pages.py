"""Starting the dashboard's server."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from fissura.store.home import Home
from fissura_stack.processes import HOST, Server, server

log = logging.getLogger(__name__)

_STREAMLIT = {
    "server.address": HOST,
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "minimal",
}


@contextmanager
def pages(home: Home, port: int) -> Iterator[Server]:
    command = [sys.executable, "-m", "streamlit", "run", str(files("fissura_dashboard") / "app.py")]
    command += [f"--{name}={value}" for name, value in {**_STREAMLIT, "server.port": port}.items()]
    # Another site could otherwise read the pages by pointing its own name at this address.
    command += [f"--server.allowedHosts={name}" for name in (HOST, "localhost")]
    with server(
        "The dashboard", command, port, {**os.environ, "FISSURA_HOME": str(home.path)}
    ) as running:
        log.info("Dashboard:    http://%s:%d  (Ctrl-C stops it)", HOST, port)
        yield running
