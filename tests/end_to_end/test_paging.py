"""From Kafka messages to a webhook, through Prometheus and Alertmanager."""

import json
import re
import shutil
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

import numpy as np
import yaml

import fissura
from fissura_stack.monitoring.prometheus import ROUTES
from fissura_stack.processes import choose_port
from support import samples
from support.commands import Running, eventually, need
from support.kafka import reading, send


@contextmanager
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    notices = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", notices
        server.shutdown()


def hourly(structure, openings_mm, end_s):
    times_s = end_s - 3600 * np.arange(len(openings_mm))[::-1]
    return [
        reading(structure=structure, time=datetime.fromtimestamp(s, UTC).isoformat(), opening_mm=mm)
        for s, mm in zip(times_s.tolist(), np.round(openings_mm, 4).tolist(), strict=True)
    ]


def test_a_growing_crack_and_a_hovering_one_each_notify_once(kafka, home):
    need(shutil.which("prometheus") and shutil.which("prometheus-alertmanager"), "Prometheus")
    hours, rng, end_s = np.arange(24 * 500), np.random.default_rng(0), int(time.time()) - 4 * 3600
    growth_mm = np.maximum(hours - 24 * 400, 0) / 8766 + rng.normal(0, 0.004, len(hours))
    month = hours[: 24 * 30]
    hovering = hourly("Hovers", 0.01 * np.sin(month / 3.82) + 0.012 * np.sin(month / 30), end_s)
    fissura.set_crack("Hovers", "c", sensor="s", width_mm=0.3, limit_mm=0.3, home=home)

    def notified(structure, name):
        own = (n["alerts"] for n in notices if n["groupLabels"] == {"structure": structure})
        labels = (alert["labels"] for alerts in own for alert in alerts)
        return [one["notice"] for one in labels if one["alertname"] == name]

    def scraped():
        """Returns once Prometheus has what is so now."""
        asked_s, url = (
            time.time(),
            f"{up.address_of('Prometheus')}/api/v1/query?query=timestamp(up)",
        )
        eventually(
            lambda: float(json.load(urlopen(url))["data"]["result"][0]["value"][1]) > asked_s
        )

    with webhook() as (url, notices):
        routes = yaml.safe_load(ROUTES.read_text())
        routes["route"] |= {"group_wait": "1s", "group_interval": "1s"}
        routes["receivers"][0]["webhook_configs"] = [{"url": url, "send_resolved": False}]
        samples.write(home.path, {"prometheus/alertmanager.yml": yaml.dump(routes)})
        ports = ["--port", choose_port(), "--metrics-port", choose_port()]
        with Running("up", "--kafka", kafka, "--prometheus", *ports, "--home", home.path) as up:
            up.address_of("Dashboard")
            send(kafka, hourly("Grows", growth_mm, end_s) + hovering[:48])
            eventually(lambda: notified("Grows", "CrackGrowing"))
            eventually(lambda: notified("Hovers", "CrackOverLimit"))
            for part in np.array_split(hovering[48:], 3):
                send(kafka, part.tolist())
                scraped()
            assert notified("Grows", "CrackGrowing") == ["1"]
            assert notified("Hovers", "CrackOverLimit") == ["1"]

            fissura.acknowledge("Hovers", "c", home=home)
            send(kafka, hourly("Hovers", [0.04, 0.07, 0.1, 0.1], end_s + 4 * 3600))
            eventually(lambda: notified("Hovers", "CrackOverLimit") == ["1", "2"])
            count = len(hours) + len(month) + 4
            lines = [
                r'stream_lag_messages{.*"fissura.readings"} 0',
                rf'stream_stored_total{{.*"fissura.readings"}} {count}',
                r'model_info{kind="photo",model="photo/shipped.*"} 1',
            ]
            page = up.address_of("Metrics")
            eventually(lambda: all(re.search(n, urlopen(page).read().decode()) for n in lines))
