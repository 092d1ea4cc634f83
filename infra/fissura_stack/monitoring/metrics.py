"""The `/metrics` endpoint."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fissura.alerts.listing import list_alerts
from fissura.cracks import queries
from fissura.store.home import Home
from fissura_stack.processes import HOST

log = logging.getLogger(__name__)

_CRACK = ["structure", "crack", "simulated"]
_FIGURES = {
    "width_mm": "Width at the latest reading.",
    "limit_mm": "The width above which the crack is critical.",
    "warning_mm": "The width above which the crack warns.",
    "rate_mm_per_year": "Growth, with temperature and season taken out.",
    "rate_low": "Lower end of the rate's 95% interval, in mm a year.",
    "rate_high": "Upper end of the rate's 95% interval, in mm a year.",
}


class HomeCollector(Collector):
    """Reads the tables at each scrape, so a resolved alert leaves no series behind."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def collect(self) -> Iterator[GaugeMetricFamily]:
        alerts = GaugeMetricFamily(
            "fissura_alert", "1 for each open alert.", labels=[*_CRACK, "kind", "severity"]
        )
        figures = {
            column: GaugeMetricFamily(f"fissura_crack_{column}", meaning, labels=_CRACK)
            for column, meaning in _FIGURES.items()
        }
        for row in queries.assessments(self._home):
            crack = [row["structure"], row["crack"], str(row["simulated"]).lower()]
            for column, family in figures.items():
                if row[column] is not None:
                    family.add_metric(crack, row[column])
        for a in list_alerts(home=self._home):
            crack = [a["structure"], a["crack"], str(a["simulated"]).lower()]
            alerts.add_metric([*crack, a["kind"], a["severity"]], int(a["pages"]))
        rows = GaugeMetricFamily("fissura_table_rows", "Rows in each table.", labels=["table"])
        for table, count in queries.row_counts(self._home).items():
            rows.add_metric([table], count)
        yield from (alerts, *figures.values(), rows)


@contextmanager
def serve_metrics(home: Home, port: int) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(HomeCollector(home))
    http, _ = start_http_server(port, HOST, registry)
    log.info("Metrics:      http://%s:%d/metrics", HOST, port)
    try:
        yield
    finally:
        http.shutdown()
        http.server_close()
