import shutil
import subprocess
from pathlib import Path
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

import fissura
from fissura_stack.monitoring.metrics import serve_metrics
from fissura_stack.processes import choose_port
from support import samples
from support.commands import need


def test_the_rules_pass_promtool():
    need(shutil.which("promtool"), "Prometheus")
    tests = Path(__file__).with_name("rules_test.yml")
    done = subprocess.run(["promtool", "test", "rules", tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_resolved_alert_leaves_no_series(home, tmp_path):
    def scrape(name):
        text = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
        (family,) = (f for f in text_string_to_metric_families(text) if f.name == name)
        return [(sample.labels["structure"], sample.value) for sample in family.samples]

    name, port = 'a "b"\\ }', choose_port()
    fissura.import_readings(
        samples.logger_file(tmp_path / "f.csv", [0, 0]), structure=name, home=home
    )
    with serve_metrics(home, port):
        assert scrape("fissura_crack_width_mm") == []
        fissura.set_crack(name, "opening", width_mm=0.5, limit_mm=0.3, home=home)
        assert (scrape("fissura_alert"), scrape("fissura_crack_width_mm")) == (
            [(name, 1)],
            [(name, 0.5)],
        )
        fissura.set_crack(name, "opening", limit_mm=0.6, home=home)
        assert scrape("fissura_alert") == []
