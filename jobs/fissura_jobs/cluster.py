"""The one place where Ray is started, for the product, tests and benchmarks alike."""

import atexit
import importlib.util
import logging
import os
import pickle
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from fissura.errors import FissuraError

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

# Ray reads these when it is imported, so every import of it comes after `start`.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # Or a call after a shutdown would start Ray unguarded.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"


def require_extra() -> None:
    if not _has_extra():
        raise FissuraError('This needs Ray and torch. In the checkout: pip install ".[jobs]"')


def _has_extra() -> bool:
    return all(importlib.util.find_spec(name) for name in ("ray", "torch"))


def should_run(address: str | None, is_large: bool) -> bool:
    """Ray takes seconds to start, so a small job uses it only if it is running or asked for."""
    running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return bool(running or address or os.environ.get("RAY_ADDRESS") or (is_large and _has_extra()))


def start(address: str | None = None) -> None:
    """Join the cluster at `address` or `$RAY_ADDRESS`, else start one on loopback only."""
    require_extra()
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    imported_before = "ray" in sys.modules
    os.environ.update(_ENVIRONMENT | (_LOOPBACK if address == "local" else {}))
    import ray

    if ray.is_initialized():
        return
    if address == "local":
        if imported_before and ray._private.ray_constants.ENABLE_RAY_CLUSTER:
            raise FissuraError(
                "Ray was imported before Fissura could confine it to this machine. Call "
                "fissura_jobs.cluster.start() before importing ray, or start Ray yourself."
            )
        log.info("Starting Ray")
        with _signals_held():
            _start_local()
    else:
        try:
            ray.init(address, logging_level=logging.WARNING, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise FissuraError(f"No Ray cluster answers at {address}: {error}") from error


def _start_local() -> None:
    import ray

    # Ray asks cloud metadata addresses what machine this is, even with usage statistics off,
    # unless it finds this file in its home. Workers get the real home back for their caches.
    private_home = tempfile.mkdtemp(prefix="fissura-ray-")
    atexit.register(shutil.rmtree, private_home, ignore_errors=True)
    Path(private_home, "ray_bootstrap_config.yaml").write_text("{}")
    # Ray's processes share a token, which it would keep in whichever home each of them has.
    if "RAY_AUTH_TOKEN" not in os.environ and "RAY_AUTH_TOKEN_PATH" not in os.environ:
        token = Path(private_home, "token")
        token.write_text(secrets.token_hex(32))
        os.environ["RAY_AUTH_TOKEN_PATH"] = str(token)
    real_home = str(Path.home())
    for_workers = {
        "HOME": real_home,
        "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
        "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    }
    os.environ["HOME"] = private_home
    try:
        ray.init(
            "local",
            include_dashboard=False,
            logging_level=logging.WARNING,
            log_to_driver=False,
            runtime_env={"env_vars": for_workers},
        )
    finally:
        os.environ["HOME"] = real_home


@contextmanager
def _signals_held() -> Iterator[None]:
    """Let Ctrl-C wait: a half-started Ray leaves processes behind. Ray's handlers do not stay."""
    numbers = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    received: list[int] = []
    handlers = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def stop() -> None:
    if "ray" in sys.modules:
        sys.modules["ray"].shutdown()


def map_tasks(work: Callable[[T], R], tasks: Sequence[T], address: str | None) -> Iterator[R]:
    """Run `work` on each task with Ray Data, one block a task, and yield results as they come."""
    start(address)
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)

    # Blocks hold task numbers only. The tasks wait in Ray's object store for their worker.
    stored = [ray.put(task) for task in tasks]

    def attempt(number: int) -> R | FissuraError | OSError:
        try:
            return work(ray.get(stored[number]))
        except (FissuraError, OSError) as error:  # Ray would bury the message in tracebacks.
            return error

    def run(block: Any) -> Any:
        return {"result": [pickle.dumps(attempt(number)) for number in block["id"]]}

    numbers = ray.data.range(len(tasks), override_num_blocks=len(tasks))
    for row in numbers.map_batches(run, batch_size=None).iter_rows():
        result = pickle.loads(row["result"])
        if isinstance(result, Exception):
            raise result
        yield result
