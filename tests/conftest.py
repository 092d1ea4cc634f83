import os
import shutil
import uuid
from pathlib import Path

import pytest
from benchmarks.seaweed import BUCKET, seaweed
from benchmarks.streams.server import JARS, Kafka

from fissura.store.home import Home
from support import browser as browsing
from support.commands import Running, need
from support.kafka import delete_topics
from support.tools import tool

ROOT = Path(__file__).parent.parent
HOME_NAME = "höme #1 100%"


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    monkeypatch.delenv("FISSURA_HOME", raising=False)
    monkeypatch.delenv("FISSURA_KAFKA_CONFIG", raising=False)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path / HOME_NAME)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    tool("weed")
    with seaweed(tmp_path_factory.mktemp("s3")) as variables:
        yield variables


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """The address of a new folder in a real S3 server."""
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/{uuid.uuid4().hex[:8]}"


@pytest.fixture(params=["folder", "s3"])
def any_home(request, tmp_path):
    parent = tmp_path if request.param == "folder" else request.getfixturevalue("bucket")
    return Home.at(f"{parent}/{HOME_NAME}")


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
