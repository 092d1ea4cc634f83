"""Running `fissura` as a user does."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

FISSURA = str(Path(sys.executable).with_name("fissura"))


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def fissura(*arguments, exits=0, **options):
    """The command's standard output, which must be one JSON document."""
    done = subprocess.run(
        [FISSURA, *map(str, arguments), "--json"],
        capture_output=True,
        text=True,
        timeout=900,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == exits, done.stderr + done.stdout
    return json.loads(done.stdout)


def capped():
    """For `preexec_fn`: a gigabyte of memory, and 20 seconds of the processor."""
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def eventually(check, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return result


class Running:
    """A command in a process group of its own, as in a terminal."""

    def __init__(self, *arguments, **options):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [FISSURA, *map(str, arguments)],
                stdout=out,
                stderr=err,
                start_new_session=True,
                # A test run in the background would pass on that it ignores Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **options,
            )
        self.children, self.addresses = set(), set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.look()
        self.process.kill()
        self.process.wait()
        for child in self.survivors():
            with suppress(psutil.NoSuchProcess):
                child.kill()

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def look(self):
        """Note the command's processes, and where they listen or are connected."""
        with suppress(psutil.NoSuchProcess):
            self.children |= set(psutil.Process(self.process.pid).children(recursive=True))
        ours = {self.process.pid} | {child.pid for child in self.children}
        for socket in psutil.net_connections("tcp"):
            if socket.pid in ours and socket.status != psutil.CONN_CLOSE:
                self.addresses.add((socket.raddr or socket.laddr).ip.removeprefix("::ffff:"))

    def watch_until_exit(self, timeout_s=60):
        eventually(lambda: self.look() or self.process.poll() is not None, timeout_s)

    def wait_for(self, text, timeout_s=300):
        eventually(
            lambda: self.look() or text in self.stderr or self.process.poll() is not None, timeout_s
        )
        assert text in self.stderr, self.stderr

    def address_of(self, name):
        self.wait_for(f"{name}:")
        return self.stderr.split(f"{name}:")[1].split()[0]

    def ctrl_c(self):
        self.look()
        os.killpg(self.process.pid, signal.SIGINT)
        self.watch_until_exit()

    def survivors(self):
        alive = []
        for child in self.children:
            with suppress(psutil.NoSuchProcess):
                if child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
                    alive.append(child)
        return alive
