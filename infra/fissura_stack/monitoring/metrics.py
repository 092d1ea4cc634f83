"""The `/metrics` endpoint."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pyarrow.compute as pc
from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from fissura.alerts.kinds import KINDS
from fissura.alerts.recording import Present, present, record_alerts
from fissura.cracks import queries
from fissura.errors import FissuraError
from fissura.models import registry
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import ALERTS, REJECTS
from fissura.streams.consumers import COUNTS, consumers
from fissura_stack.processes import HOST

log = logging.getLogger(__name__)

_MOST_CRACKS = 200
_FIGURES = {
    "width_mm": "Width at the latest reading.",
    "limit_mm": "The width above which the crack is critical.",
    "rate_mm_per_year": "Growth, with temperature and season taken out.",
}
_COUNTED = {
    "consumed": "Messages read.",
    "stored": "Readings and files stored.",
    "duplicates": "Readings and files that were stored already.",
    "rejected": "Bad messages, conflicting readings and lost stretches.",
}

# The values of the labels, and then the sample's.
Sample = Sequence[object]


class HomeCollector(Collector):
    """Reads the tables at each scrape. A crack has series only while it has an alert."""

    def __init__(self, home: Home) -> None:
        self._home = replace(home, watched=True)  # A failed scrape resolves no alert.

    def collect(self) -> Iterator[Metric]:
        home = self._home
        try:  # What pages is on record, also when silence raised it and nothing else writes.
            alerts = record_alerts(home)
        except (FissuraError, OSError):
            alerts = present(Snapshot(home, ALERTS))
        yield from _alerts(alerts)
        yield from _consumers(home)
        yield from _rejects(home)
        serving = ((kind, model, 1) for kind, model in registry.serving(home).items())
        yield _family("model_info", "The models that serve.", "kind model", serving)
        yield _family("table_rows", "Rows in a table.", "table", queries.row_counts(home).items())


def _alerts(found: Present) -> Iterator[Metric]:
    unresolved = [alert for alert in found.alerts if alert["state"] != "resolved"]
    unresolved.sort(key=lambda alert: list(KINDS).index(alert["kind"]))
    yield _family(
        "alert",
        "For each unresolved alert: 1 if it pages, else 0.",
        "structure crack simulated kind severity state notice",
        (
            (
                *(a["structure"], a["crack"], str(a["simulated"]).lower()),
                *(a["kind"], KINDS[a["kind"]].severity, a["state"], a["notice"]),
                a["paging"] == "now",
            )
            for a in unresolved
        ),
    )
    counts = Counter((alert["kind"], alert["state"]) for alert in unresolved)
    every = ((k, state, counts[k, state]) for k in KINDS for state in ("open", "acknowledged"))
    yield _family("alerts", "Unresolved alerts.", "kind state", every)
    urgent = list(dict.fromkeys((a["structure"], a["crack"]) for a in unresolved))[:_MOST_CRACKS]
    for column, meaning in _FIGURES.items():
        figures = ((*crack, found.assessments[crack][column]) for crack in urgent)
        yield _family(f"crack_{column}", meaning, "structure crack", figures)


def _consumers(home: Home) -> Iterator[Metric]:
    rows = consumers(home)
    alive = [row for row in rows if row["alive"]]
    up = ((row["consumer"], row["alive"]) for row in rows)
    yield _family(
        "consumer_up", "0 if it died or was stopped, and is not replaced.", "consumer", up
    )
    stalled = ((row["consumer"], bool(row["problem"])) for row in alive)
    yield _family(
        "consumer_stalled", "1 while a broker, store or model fails.", "consumer", stalled
    )
    topics = [(row["consumer"], *item) for row in alive for item in row["by_topic"].items()]
    lags = ((name, topic, figures["lag"]) for name, topic, figures in topics)
    yield _family("stream_lag_messages", "Messages not stored yet.", "consumer topic", lags)
    for count in COUNTS:
        counts = ((name, topic, figures[count]) for name, topic, figures in topics)
        yield _family(f"stream_{count}_total", _COUNTED[count], "consumer topic", counts)
    for name, column, meaning in (
        ("scored_total", "scored", "Taps and photos scored."),
        ("scoring_seconds_total", "scoring_s", "Time spent measuring and scoring them."),
        ("assessing_seconds_total", "assessing_s", "Time spent assessing cracks."),
    ):
        yield _family(name, meaning, "consumer", ((row["consumer"], row[column]) for row in alive))


def _rejects(home: Home) -> Iterator[Metric]:
    rows = Snapshot(home, REJECTS).read(
        ["topic", "kind", "recorded_at"],
        pc.field("replayed").is_null(),
        within=pc.field("topic_id") != "",
    )
    groups = rows.group_by(["topic", "kind"]).aggregate([([], "count_all"), ("recorded_at", "max")])
    kinds = [((g["topic"], g["kind"]), g) for g in groups.to_pylist()]
    waiting = ((*labels, group["count_all"]) for labels, group in kinds)
    yield _family("rejects", "Rejected messages, less those replayed.", "topic kind", waiting)
    last = ((*labels, group["recorded_at_max"].timestamp()) for labels, group in kinds)
    yield _family("last_reject_timestamp_seconds", "The latest of those.", "topic kind", last)


def _family(name: str, meaning: str, labels: str, samples: Iterable[Sample]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"fissura_{name}", meaning, labels=labels.split())
    for *values, number in samples:
        if isinstance(number, int | float):
            family.add_metric(list(map(str, values)), float(number))
    return family


@contextmanager
def serve_metrics(home: Home, port: int) -> Iterator[None]:
    collectors = CollectorRegistry()
    collectors.register(HomeCollector(home))
    http, _ = start_http_server(port, HOST, collectors)
    log.info("Metrics:      http://%s:%d/metrics", HOST, port)
    try:
        yield
    finally:
        http.shutdown()
        http.server_close()
