"""The pages, the metrics and the consumer, until Ctrl-C."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import fissura_streaming
from fissura.cracks.queries import Status, status
from fissura.cracks.refreshing import refresh
from fissura.store.home import Home, HomeLike
from fissura_dashboard.sites import Site
from fissura_stack.monitoring.metrics import serve_metrics
from fissura_stack.monitoring.prometheus import start_prometheus
from fissura_stack.pages import pages
from fissura_stack.processes import Server, choose_port

log = logging.getLogger(__name__)

# Work that goes on until its `stop` event is set.
Job = Callable[..., object]

METRICS_PORT = 9464


def dashboard(
    *, port: int | None = None, site: Site | None = None, home: HomeLike = None
) -> Status:
    """Serve the pages until interrupted."""
    home = Home.at(home)
    with pages(home, port, site) as running:
        _wait([running], [])
    return status(home=home)


def up(
    *,
    port: int | None = None,
    metrics_port: int | None = None,
    kafka: "str | fissura_streaming.Broker | None" = None,
    prometheus: bool = False,
    jobs: Sequence[Job] = (),
    site: Site | None = None,
    home: HomeLike = None,
) -> Status:
    """Serve the pages and `/metrics`, consume from `kafka` and run `jobs`, until interrupted."""
    home = Home.at(home)
    refresh(home)
    if kafka:
        jobs = [*jobs, partial(fissura_streaming.run, kafka=kafka, home=home)]
    with ExitStack() as stack:
        # Prometheus is configured with this port, so it never moves unasked.
        metrics_port = choose_port(metrics_port or METRICS_PORT)
        stack.enter_context(serve_metrics(home, metrics_port))
        servers = start_prometheus(home, metrics_port, stack) if prometheus else []
        servers.append(stack.enter_context(pages(home, port, site)))
        _wait(servers, jobs)
    return status(home=home)


def _wait(servers: Sequence[Server], jobs: Sequence[Job]) -> None:
    """Return on Ctrl-C. Raise if a server or a job ends first."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(jobs) + 1) as pool:
        futures = [pool.submit(job, stop=stop) for job in jobs]
        try:
            while True:
                time.sleep(0.5)
                for running in servers:
                    running.check()
                for future in futures:
                    if future.done():
                        future.result()
        except KeyboardInterrupt:
            log.info("Stopping")
        finally:
            stop.set()
