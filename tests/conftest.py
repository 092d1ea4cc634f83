import os
import shutil
from pathlib import Path

import pytest
from benchmarks.streams.server import JARS, Kafka

from fissura.store.home import Home
from support import browser as browsing
from support.commands import Running, need
from support.kafka import delete_topics

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    monkeypatch.delenv("FISSURA_HOME", raising=False)
    monkeypatch.delenv("FISSURA_KAFKA_CONFIG", raising=False)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path / "höme #1 100%")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("FISSURA_EVAL_DATA", ROOT.parent / "shared" / "data")).resolve()
    need(folder.is_dir(), "the public evaluation data: set FISSURA_EVAL_DATA")
    return folder


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """One run of `fissura demo`, with every address that its processes used."""
    folder = tmp_path_factory.mktemp("demo")
    with Running("demo", "--no-serve", "--json", cwd=folder) as demo:
        demo.watch_until_exit(timeout_s=600)
    assert demo.process.returncode == 0, demo.stderr
    demo.home = folder / "fissura-demo"
    return demo


@pytest.fixture
def demo_home(demo_run, home):
    """A copy of the demo's home, with its models."""
    shutil.copytree(demo_run.home, home.path)
    return home


@pytest.fixture(scope="session")
def kafka_broker(tmp_path_factory):
    need(shutil.which("java") and JARS.is_dir(), "Java and Apache Kafka: run `make kafka`")
    with Kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def kafka(kafka_broker):
    """The address of a real broker without topics."""
    delete_topics(kafka_broker.address)
    return kafka_broker.address


@pytest.fixture
def page():
    need(shutil.which("chromium"), "Chromium")
    with browsing.page() as opened:
        yield opened
