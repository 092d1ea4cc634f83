"""Jobs on a Ray cluster of two nodes, with everything in S3."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from benchmarks.speed import inputs

import fissura
from fissura.models import records
from fissura.store import places
from fissura.store.home import Home
from support import commands, samples
from support.commands import FISSURA, Running, eventually
from support.seaweed import PRIVATE_BUCKET


@pytest.fixture(scope="module")
def two_nodes(s3_server, tmp_path_factory):
    said = tmp_path_factory.mktemp("nodes") / "said.json"
    own = s3_server | {"AWS_ACCESS_KEY_ID": "node", "AWS_EC2_METADATA_DISABLED": "true"}
    script = Path(commands.__file__).with_name("two_nodes.py")
    with psutil.Popen([sys.executable, "-P", script, said], env=os.environ | own) as process:
        try:
            eventually(lambda: said.exists() and said.read_text())
            yield json.loads(said.read_text())
        finally:
            process.terminate()


@pytest.fixture
def nodes(two_nodes, monkeypatch):
    for name, value in two_nodes["variables"].items():
        monkeypatch.setenv(name, value)
    return two_nodes


def test_every_job_runs_by_address_and_as_a_submitted_job(nodes, bucket, tmp_path):
    files = samples.labelled_taps(40) | {"wall.jpg": samples.photo()}
    samples.write(f"{bucket}/survey", files)
    home = Home.at(f"{bucket}/home")
    where = ["--home", home.path, "--ray-address", nodes["address"]]
    assert commands.fissura("ingest", f"{bucket}/survey", *where)["taps"] == 80

    train = ["train", "tap", "--dataset", "survey", "--workers", 2, "--epochs", 8]
    assert commands.fissura(*train, *where)["metrics"]["accuracy"] > 0.9
    sweep = tmp_path / "sweep.toml"
    sweep.write_text("trials = 2\nfixed = { epochs = 4 }\nsearch = { frame = [256, 512] }")
    tuned = commands.fissura("tune", "tap", "--dataset", "survey", "--sweep", sweep, *where)
    assert (tuned["best"]["model"], records.sweeps(home)) == ("tap/2", [tuned])
    assert [info.path for info in home.runs.listing(recursive=True) if info.is_file] == []

    ray = Path(sys.executable).with_name("ray")
    submit = [ray, "job", "submit", "--address", nodes["jobs"], "--"]
    done = subprocess.run(
        [*submit, FISSURA, "score", "--home", str(home.path)], capture_output=True, timeout=180
    )
    assert (done.returncode, b"scored: 81" in done.stdout) == (0, True), done.stdout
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
        return [child for child in children if "MapBatches" in " ".join(child.cmdline())]

    archive, home = inputs.write("tiny taps", 30_000, tmp_path / "survey"), Home.at(bucket)
    with Running("ingest", archive, "--home", bucket, "--ray-address", nodes["address"]) as run:
        eventually(lambda: parts() >= 2)
        eventually(busy_workers)[0].kill()
        (victim, *_) = eventually(busy_workers)
        for process in (psutil.Process(nodes["second"]), victim):
            process.kill()
        assert run.process.poll() is None
        run.watch_until_exit(180)
    assert (run.process.returncode, "Traceback" in run.stderr) == (0, False), run.stderr
    tables = fissura.status(home=home)["tables"]
    assert (tables["files"], tables["taps"]) == (30_000, 30_000)
