"""A Prometheus and an Alertmanager for one home, with the files in this folder."""

import json
import logging
import shutil
from contextlib import ExitStack
from pathlib import Path

from fissura.errors import FissuraError
from fissura.store.home import Home
from fissura_stack.processes import HOST, Server, choose_port, server

log = logging.getLogger(__name__)

RULES = Path(__file__).with_name("rules.yml")
ROUTES = Path(__file__).with_name("alertmanager.yml")


def start_prometheus(home: Home, metrics_port: int, stack: ExitStack) -> list[Server]:
    """Start Prometheus, and Alertmanager if it is installed. `stack` stops them."""
    program = shutil.which("prometheus")
    if program is None:
        raise FissuraError("There is no `prometheus` on PATH.")
    # Prometheus needs a disk, which a home in S3 is not.
    folder = home.path / "prometheus" if isinstance(home.path, Path) else Path("fissura-prometheus")
    folder.mkdir(parents=True, exist_ok=True)
    servers, managers = [], []
    if manager := shutil.which("alertmanager") or shutil.which("prometheus-alertmanager"):
        own = folder / "alertmanager.yml"  # The user's copy, with their receivers.
        if not own.exists():
            shutil.copy(ROUTES, own)
        # An empty cluster address turns off gossip, which listens on every interface.
        flags = [f"--config.file={own}", f"--storage.path={folder}", "--cluster.listen-address="]
        flags.append("--data.retention=1000h")  # It must remember longer than it waits to remind.
        running, address = _start("Alertmanager", [manager, *flags], 9093, stack)
        servers.append(running)
        managers.append(address)
    config = {
        "global": {"scrape_interval": "5s", "evaluation_interval": "5s"},
        "rule_files": [str(RULES)],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": managers}]}]},
        "scrape_configs": [
            {"job_name": "fissura", "static_configs": [{"targets": [f"{HOST}:{metrics_port}"]}]}
        ],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config, indent=2))  # JSON is YAML.
    flags = [f"--config.file={folder / 'prometheus.yml'}", f"--storage.tsdb.path={folder / 'data'}"]
    return [*servers, _start("Prometheus", [program, *flags], 9090, stack)[0]]


def _start(name: str, command: list[str], usual_port: int, stack: ExitStack) -> tuple[Server, str]:
    port = choose_port(usual=usual_port)
    address = f"{HOST}:{port}"
    running = stack.enter_context(server(name, [*command, f"--web.listen-address={address}"], port))
    log.info("%-13s http://%s", f"{name}:", address)
    return running, address
