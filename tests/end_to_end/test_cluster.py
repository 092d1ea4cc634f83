"""Jobs on a Ray cluster of two nodes, with everything in S3."""

import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from benchmarks.seaweed import PRIVATE_BUCKET
from benchmarks.speed import inputs
from benchmarks.two_nodes import two_nodes

import fissura
from fissura.models import records
from fissura.store import places
from fissura.store.home import Home
from support import manuals, samples
from support.commands import Running, eventually


@pytest.fixture(scope="module")
def running_nodes(s3_server):
    with two_nodes(s3_server | {"AWS_ACCESS_KEY_ID": "node"}) as said:
        yield said


@pytest.fixture
def nodes(running_nodes, monkeypatch):
    for name, value in running_nodes["variables"].items():
        monkeypatch.setenv(name, value)
    return running_nodes


def test_the_engineer_s_walk_through_runs_every_job_there(
    nodes, bucket, kafka, tmp_path, monkeypatch
):
    files = samples.labelled_taps(40) | {"wall.jpg": samples.photo()}
    samples.write(f"{bucket}/survey", files)
    samples.logger_file(tmp_path / "gauge.csv", [0.1, 0.2] * 50)
    ours = {
        "s3://cracks": bucket,
        "10.0.0.5:6379": nodes["address"],
        "http://10.0.0.5:8265": nodes["jobs"],
        "10.0.0.6:9092": kafka,
    }
    printed = manuals.follow("docs/for-engineers.md", tmp_path, monkeypatch, **ours)
    for text in ("taps: 80", "scored: 81", "stored: 100"):
        assert text in printed
    home = Home.at(f"{bucket}/home")
    trained = [model for model in fissura.list_models(home=home) if model["dataset"] == "survey"]
    assert [(m["serving"], m["metrics"]["accuracy"] > 0.9) for m in trained] == [
        (False, True),
        (True, True),
    ]
    assert [len(found(home)) for found in (records.sweeps, records.evaluations)] == [1, 1]
    assert [info.path for info in home.runs.listing(recursive=True) if info.is_file] == []
    name = "cracked/0.wav"
    (here,) = fissura.inspect(samples.write(tmp_path, {name: files[name]}) / name, home=home)
    there = [row for row in samples.rows(home, "findings") if row["path"] == name]
    assert [row["probability"] for row in there] == [tap["probability"] for tap in here["taps"]]


@pytest.mark.parametrize(
    ("home", "archive", "change", "message"),
    [
        # Each process has a /proc/self of its own, as each machine has its own disk.
        ("Home(Path('/proc/self/cwd/home'))", "SHARED", "", "does not see the home"),
        ("SHARED", "'/proc/self/cwd/survey'", "", "does not see /proc/self/cwd/survey"),
        (f"'s3://{PRIVATE_BUCKET}/home'", "SHARED", "", "ACCESS_DENIED"),
        ("SHARED", "SHARED", "preflight.edition = lambda: '9.0'", "not 9.0. Install the same"),
    ],
)
def test_a_node_that_cannot_do_its_share_is_named_before_any_work(
    nodes, bucket, tmp_path, home, archive, change, message
):
    for folder in (tmp_path / "survey", bucket):
        samples.write(folder, {"a.wav": samples.recording()})
    script = f"""
from pathlib import Path
from fissura import FissuraError, status
from fissura.store.home import Home
from fissura_jobs import ingest, preflight
SHARED = {bucket!r}
{change}
try:
    ingest({archive}, home={home}, ray_address={nodes["address"]!r})
except FissuraError as error:
    print(status(home={home})["tables"]["taps"], error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.startswith("0 The Ray node"), done.stderr
    assert message in done.stdout


def test_a_worker_and_then_a_node_that_die_lose_and_repeat_nothing(nodes, bucket, tmp_path):
    def parts():
        return sum(name.endswith(".parquet") for name in places.names(home.tables / "taps"))

    def busy_workers():
        children = psutil.Process(nodes["second"]).children(recursive=True)
        with suppress(psutil.NoSuchProcess):  # One that was just killed.
            return [child for child in children if "MapBatches" in " ".join(child.cmdline())]
        return []

    archive, home = inputs.write("tiny taps", 60_000, tmp_path / "survey"), Home.at(bucket)
    with Running("ingest", archive, "--home", bucket, "--ray-address", nodes["address"]) as run:
        eventually(lambda: parts() >= 2)
        (first, *_) = eventually(busy_workers)
        first.kill()
        (victim,) = eventually(lambda: [one for one in busy_workers() if one != first][:1])
        for process in (psutil.Process(nodes["second"]), victim):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        assert run.process.poll() is None
        run.watch_until_exit(180)
    assert (run.process.returncode, "Traceback" in run.stderr) == (0, False), run.stderr
    tables = fissura.status(home=home)["tables"]
    assert (tables["files"], tables["taps"]) == (60_000, 60_000)
