"""Starting the dashboard's server."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from fissura.store.home import Home
from fissura_dashboard.sites import Site
from fissura_stack.processes import Server, choose_port, server

log = logging.getLogger(__name__)

PAGES_PORT = 8501

_STREAMLIT = {
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "logger.enableRich": "false",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "minimal",
    "runner.postScriptGC": "false",  # It takes longer than most pages do.
    "theme.light.primaryColor": "#1a62b3",
    "theme.dark.primaryColor": "#2f74c0",
}


@contextmanager
def pages(home: Home, port: int | None, site: Site | None) -> Iterator[Server]:
    site = site or Site()
    site.check()
    port = choose_port(port, PAGES_PORT, site.address)
    script = files("fissura_dashboard") / "server.py"
    options = {**_STREAMLIT, "server.address": site.address, "server.port": port}
    command = [sys.executable, "-m", "streamlit", "run", str(script)]
    command += [f"--{name}={value}" for name, value in options.items()]
    environment = {**os.environ, **site.environment, "FISSURA_HOME": str(home.path)}
    # Uvicorn would otherwise report the address that a header claims, not the one that connected.
    environment["FORWARDED_ALLOW_IPS"] = ""
    # Each run of a page is a new thread, and Arrow's own pool keeps hundreds of megabytes of those.
    environment.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with server("The dashboard", command, port, environment, site.address) as running:
        host = f"[{site.address}]" if ":" in site.address else site.address
        log.info("Dashboard:    http://%s:%d  (Ctrl-C stops it)", host, port)
        yield running
