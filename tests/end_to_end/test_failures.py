"""After each failure the tables are whole, and the same command finishes the job."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from benchmarks.speed import inputs

import fissura
import fissura_streaming
from fissura.media.archives import Upload
from fissura.media.descriptions import Options
from fissura.media.uploading import ingest_uploads
from fissura.store import places
from fissura.store.delta import Snapshot
from fissura.store.tables import STRUCTURES, TAPS
from fissura_stack.processes import choose_port
from support import commands, samples
from support.commands import FISSURA, Running, eventually, need


@pytest.fixture
def disk(tmp_path):
    """A small disk that only the commands given to it see."""
    need(not subprocess.run(["unshare", "-rm", "true"]).returncode, "mount namespaces")
    (tmp_path / "disk").mkdir()
    hold = "mount -t tmpfs none disk && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", hold], **pipes) as holder:
        holder.stdout.readline()

        def run(options, *arguments):
            enter = ["nsenter", "-U", "-m", "-w", "--preserve-credentials", "-t", str(holder.pid)]
            remount = ["mount", "--options-mode=ignore", "-o", f"remount,{options}", "disk"]
            subprocess.run([*enter, *remount], check=True)
            command = [*enter, FISSURA, *arguments, "--home", "disk/home", "--json"]
            done = subprocess.run(command, capture_output=True, text=True)
            assert "Traceback" not in done.stderr, done.stderr
            return json.loads(done.stdout)

        yield run


def test_a_disk_that_is_full_at_any_step_or_read_only_loses_nothing(disk, tmp_path):
    samples.write(tmp_path / "in", samples.labelled_taps(4) | {"a.jpg": samples.photo()})
    samples.logger_file(tmp_path / "gauge.csv", np.random.default_rng(0).normal(0, 0.01, 40_000))
    size_kb = 0
    for command in ("ingest in --structure B", "import readings gauge.csv --structure B"):
        assert "Read-only" in disk("ro", *command.split())["error"]
        for failures in range(20):
            size_kb += 24 * (failures + 1)  # What a failed run wrote still takes room.
            if "error" not in (result := disk(f"rw,size={size_kb}k", *command.split())):
                break
            assert result["error"].startswith("The disk is full")
        assert 0 < failures < 19
    tables = disk("ro", "status")["tables"]
    assert [tables[name] for name in ("files", "taps", "photos", "readings")] == [5, 8, 1, 40_000]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_driver_that_is_stopped_keeps_its_commits_and_goes_on(home, tmp_path, number):
    def parts():
        return len(places.names(home.tables / "taps"))

    archive = inputs.write("tiny taps", 30_000, tmp_path / "in")
    for is_time in (lambda _: parts() > 1, lambda run: "files stored" in run.stderr):
        with Running("ingest", archive, "--home", home.path) as run:
            eventually(lambda: run.look() or is_time(run))  # noqa: B023
            (os.killpg if number == signal.SIGINT else os.kill)(run.process.pid, number)
            run.watch_until_exit()
            eventually(lambda: not run.survivors(), timeout_s=60)
        assert run.process.returncode in (130, -9)
        assert "Traceback" not in run.stderr, run.stderr
    kept = fissura.status(home=home)["tables"]["files"]
    result = commands.fissura("ingest", archive, "--home", home.path)
    assert (result["skipped"], result["files"]) == (kept, 30_000 - kept)
    assert 0 < kept < 30_000 == len(Snapshot(home, TAPS).read(["sha256"]))


def test_ingest_the_consumer_and_the_dashboard_write_the_same_files_at_once(
    any_home, kafka, tmp_path
):
    files = {f"{number}.jpg": samples.photo(number) for number in range(30)}
    folder = samples.write(tmp_path / "stream", files)
    fissura_streaming.replay(folder, kafka=kafka, structure="B")
    fissura_streaming.replay(samples.logger_file(tmp_path / "B.csv", [0.1] * 500), kafka=kafka)
    uploads = [Upload(*file) for file in files.items()]
    consume = ["stream", "run", "--kafka", kafka, "--until-idle"]
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(commands.fissura, *command, "--home", any_home.path)
            for command in (["ingest", folder, "--structure", "B"], consume)
        ]
        eventually(any_home.exists)
        for upload in uploads[::-3]:
            ingest_uploads(any_home, [upload], "stream", Options(structure="B"))
        assert [run.result()["rejected"] for run in runs] == [[], 0]
    commands.fissura("score", "--home", any_home.path)
    tables = fissura.status(home=any_home)["tables"]
    counts = [tables[name] for name in ("files", "photos", "findings", "surveys", "readings")]
    assert counts == [30, 30, 30, 30, 500]


def test_a_bucket_that_cannot_be_used_is_named(bucket, monkeypatch):
    def error(home):
        return commands.fissura("set", "structure", "B", "--home", home, exits=2)["error"]

    assert "There is no bucket s3://nothing" in error("s3://nothing/home")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "SIGNATURE_DOES_NOT_MATCH" in error(bucket)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{choose_port()}")
    assert f"{bucket}/tables cannot be reached: NETWORK_CONNECTION" in error(bucket)


def test_a_damaged_file_of_a_home_is_named(demo_home, tmp_path):
    graph = demo_home.models / "tap/1/model.onnx"
    data = bytearray(graph.read_bytes())
    data[len(data) // 2] ^= 1
    graph.write_bytes(data)
    tap = samples.write(tmp_path, {"a.wav": samples.recording()}) / "a.wav"
    (answer,) = commands.fissura("inspect", tap, "--home", demo_home.path, exits=2)
    assert f"{graph} is damaged" in answer["error"]

    part = demo_home.tables / "structures" / Snapshot(demo_home, STRUCTURES).parts[0].name
    part.write_bytes(bytes(part.stat().st_size))
    error = commands.fissura("status", "--home", demo_home.path, exits=2)["error"]
    assert ("Restore it from a backup" in error, part.name in error) == (True, True)
