import json
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

import fissura
from fissura.alerts.kinds import KINDS
from fissura.store.delta import attempts
from fissura.store.tables import ASSESSMENTS
from fissura.store.writes import commit_rows
from fissura.streams import consumers
from fissura_stack.monitoring.metrics import serve_metrics
from fissura_stack.monitoring.prometheus import RULES
from fissura_stack.processes import choose_port
from support import samples
from support.commands import need


def test_the_rules_pass_promtool():
    need(shutil.which("promtool"), "Prometheus")
    tests = Path(__file__).with_name("rules_test.yml")
    done = subprocess.run(["promtool", "test", "rules", tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_has_a_rule_a_runbook_entry_and_a_rule_test():
    groups = yaml.safe_load(RULES.read_text())["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    runbook = (Path(__file__).parents[2] / "docs/runbook.md").read_text()
    tests = Path(__file__).with_name("rules_test.yml").read_text()
    assert re.findall(r'fissura_alert{kind="(\w+)"', RULES.read_text()) == list(KINDS)
    assert re.findall(r"^### (\w+)", runbook, re.M) == [rule["alert"] for rule in rules]
    assert all(f'alertname="{rule["alert"]}"' in tests for rule in rules)


@pytest.fixture
def scrape(home):
    def scraped(name, *labels):
        text = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
        found = (s for family in text_string_to_metric_families(text) for s in family.samples)
        own = (sample for sample in found if re.fullmatch(f"fissura_{name}", sample.name))
        return [(*(sample.labels[label] for label in labels), sample.value) for sample in own]

    with serve_metrics(home, port := choose_port()):
        yield scraped


def test_an_alert_has_a_series_until_it_is_resolved(home, tmp_path, scrape):
    name = 'a "b"\\ }'
    file = samples.logger_file(tmp_path / "f.csv", [0, 0])
    fissura.import_readings(file, structure=name, home=home)
    fissura.set_crack(name, "opening", width_mm=0.5, limit_mm=0.3, home=home)
    assert scrape("alert", "structure", "state") == [(name, "open", 1)]
    assert scrape("crack_width_mm") == [(0.5,)]
    home.path.rename(tmp_path / "unmounted")
    with pytest.raises(HTTPError):
        scrape("alert")
    (tmp_path / "unmounted").rename(home.path)
    fissura.acknowledge(name, "opening", home=home)
    assert scrape("alert", "state") == [("acknowledged", 0)]
    fissura.set_crack(name, "opening", limit_mm=0.6, home=home)
    assert scrape("alert|crack_.*") == []


def test_ten_thousand_sound_structures_add_no_series(home, scrape):
    before = len(scrape(".*"))
    fine = {"crack": "c", "status": "stable", "width_mm": 0.1, "limit_mm": 0.3}
    rows = ASSESSMENTS.rows([fine | {"structure": str(number)} for number in range(10_000)])
    commit_rows(next(attempts(home, ASSESSMENTS)), rows)
    assert ("assessments", 10_000) in scrape("table_rows", "table")
    assert len(scrape(".*")) == before


def test_a_dead_consumer_is_missed_until_another_starts(home, scrape, monkeypatch):
    def beat(name, started, status="running"):
        figures = json.dumps({"t": dict.fromkeys(("lag", *consumers.COUNTS), 7)})
        row = {"consumer": name, "status": status, "started": started, "by_topic": figures}
        consumers.report(home, row)

    monkeypatch.setattr(consumers, "_DEAD_AFTER", timedelta(seconds=1))
    first = datetime.now(UTC)
    beat("a", first)
    time.sleep(1)
    beat("b", first + timedelta(microseconds=1))
    assert scrape("consumer_up", "consumer") == [("a", 0), ("b", 1)]
    beat("c", datetime.now(UTC))
    assert [name for name, _ in scrape("consumer_up", "consumer")] == ["b", "c"]
    beat("c", first, "stopped")
    time.sleep(1)
    assert fissura.forget_consumers(home=home) == {"forgotten": 2}
    assert scrape("consumer_up") == []
