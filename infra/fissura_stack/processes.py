"""Servers as child processes, on loopback unless they are given another address."""

import errno
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from fissura.errors import FissuraError

HOST = "127.0.0.1"


def choose_port(asked: int | None = None, usual: int = 0, host: str = HOST) -> int:
    """`asked`, which must be free; else `usual` if it is; else any free port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [asked] if asked else [usual, 0]:
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:
                raise FissuraError(f"{host} is not an address of this machine.") from error
    raise FissuraError(f"Port {asked} is in use. Choose another.")


class Server:
    def __init__(self, name: str, process: "subprocess.Popen[bytes]", log: Path) -> None:
        self._name = name
        self._process = process
        self._log = log

    def check(self) -> None:
        if self._process.poll() is not None:
            raise FissuraError(f"{self._name} stopped:\n{self._log.read_text()[-2000:]}")


@contextmanager
def server(
    name: str,
    command: Sequence[str],
    port: int,
    environment: Mapping[str, str] | None = None,
    host: str = HOST,
) -> Iterator[Server]:
    """Run `command` for the length of the block, which begins once `port` takes connections."""
    with tempfile.NamedTemporaryFile(prefix="fissura-", suffix=".log") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
        )
        try:
            running = Server(name, process, Path(log.name))
            deadline = time.monotonic() + 120
            while not _listens(host, port):
                running.check()
                if time.monotonic() > deadline:
                    raise FissuraError(f"{name} did not start listening on port {port}.")
                time.sleep(0.1)
            yield running
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _listens(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port)).close()
    except OSError:
        return False
    return True
