import os
import socket
import subprocess
import sys

import pytest

from fissura_stack.processes import choose_port
from support import samples
from support.commands import FISSURA, fissura


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ingest nowhere", "no such file or folder"),
        ("ingest .", "holds no recordings or photos"),
        ("ingest . --layout {colour}", "must use some of"),
        ("train tap --dataset x", "no dataset 'x'"),
        ("evaluate tap/1 --dataset x", "no model 'tap/1'"),
        ("score", "no taps or photos yet"),
        ("export nothing x.csv", "no table"),
        ("export taps x.doc", "must end in"),
        ("set crack B c --limit-mm nan", "more than 0 mm"),
        ("status --home ftp://x", "or an s3:// address"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(tmp_path, arguments, message):
    assert message in fissura(*arguments.split(), exits=2, cwd=tmp_path)["error"]
    assert list(tmp_path.iterdir()) == []


def test_a_broker_that_is_not_there_is_named(tmp_path):
    address = f"127.0.0.1:{choose_port()}"
    assert address in fissura("stream", "run", "--kafka", address, exits=2, cwd=tmp_path)["error"]


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = fissura("dashboard", "--port", taken.getsockname()[1], exits=2, cwd=tmp_path)
    assert "in use" in result["error"]


def test_the_exit_status_says_how_much_was_rejected(tmp_path):
    samples.write(tmp_path, {"in/a.wav": samples.recording(), "in/b.wav": b"x"})
    environment = os.environ | {"FISSURA_HOME": str(tmp_path / "chosen")}
    for command in ("ingest", "inspect"):
        some = ["in"] if command == "ingest" else ["in/a.wav", "in/b.wav"]
        for exits, paths in enumerate([["in/a.wav"], some, ["in/b.wav"]]):
            fissura(command, *paths, exits=exits, cwd=tmp_path, env=environment)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chosen", "in"]


def test_results_are_also_printed_for_people(demo_home, tmp_path):
    samples.write(
        tmp_path, {"a.wav": samples.recording(1000, 2, 2.62), "b.jpg": samples.photo(1000)}
    )
    expected = {
        "status": "SIM-1 / pier-2 (simulated)",
        "models list": "from simulated (simulated)",
        "evaluate tap/1 --dataset simulated --no-report": "from 12 unseen groups (simulated data)",
        "inspect a.wav b.jpg": "a.wav: 2.62mm (2 of 2 taps), estimated at 2.6",
        "inspect a.wav": "; the model learnt from simulated data",
        "models promote photo/1 --force": "model: photo/1",
        "ingest a.wav": "files: 1, skipped: 0",
    }
    for arguments, text in expected.items():
        command = [FISSURA, *arguments.split(), "--home", demo_home.path]
        assert text in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_small_jobs_work_without_the_extra_and_training_asks_for_it(demo_home, tmp_path):
    samples.write(tmp_path, {"a.jpg": samples.photo(1000)})
    without = "import sys; sys.modules.update(ray=None, torch=None); import fissura_stack.__main__"

    def run(*arguments):
        command = [sys.executable, "-c", without, *arguments, "--home", demo_home.path]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "a.jpg: cracked" in run("inspect", "a.jpg").stdout
    assert 'pip install ".[jobs]"' in run("train", "tap", "--dataset", "simulated").stderr
