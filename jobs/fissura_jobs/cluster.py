"""The one place where Ray is started, for the product, tests and benchmarks alike."""

import atexit
import importlib.util
import logging
import os
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fissura.errors import FissuraError

log = logging.getLogger(__name__)

# Ray reads these when it is imported, so every import of it comes after `start`.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # A head node would report that reports are off.
    "RAY_ENABLE_AUTO_CONNECT": "0",  # Or a call after a shutdown would start Ray unguarded.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # Tune would print a banner, whatever its verbosity.
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",  # How late it sees that a run has ended.
    "TUNE_GLOBAL_CHECKPOINT_S": "2",  # How much of a killed sweep is done again.
}
WORTH_STARTING_S = 90  # Of work that is left. Ray takes about eight seconds to start and stop.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Or glibc hands each batch's tensors back to the system, which makes training a third slower.
REUSED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(2 << 30)}
_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"

_own_addresses: set[str] = set()


def require_extra(ray: bool = True) -> None:
    if not has_extra(ray):
        raise FissuraError(
            'This needs Ray and torch. Install Fissura again with its extra: pip install ".[jobs]"'
        )


def has_extra(ray: bool = True) -> bool:
    return all(importlib.util.find_spec(name) for name in ["torch", *["ray"] * ray])


def is_wanted(address: str | None) -> bool:
    """Whether Ray is running or asked for."""
    running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return bool(running or address or os.environ.get("RAY_ADDRESS"))


def is_own() -> bool:
    """Whether the running Ray is one that `start` began on this machine."""
    return sys.modules["ray"].get_runtime_context().gcs_address in _own_addresses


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
        _own_addresses.add(ray.get_runtime_context().gcs_address)
    elif "://" in address:
        raise FissuraError(
            f"{address} is for Ray's clients. Send the job there with `ray job submit -- fissura "
            "...`, or run it on one of the cluster's nodes with --ray-address auto."
        )
    else:
        try:
            ray.init(address, logging_level=logging.WARNING, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise FissuraError(f"No Ray cluster answers at {address}: {error}") from error


def _start_local() -> None:
    import ray

    with confined() as for_workers:
        ray.init(
            "local",
            include_dashboard=False,
            logging_level=logging.WARNING,
            log_to_driver=False,
            runtime_env={"env_vars": for_workers},
        )


@contextmanager
def confined() -> Iterator[dict[str, str]]:
    """Ray processes that start in this block stay on loopback. Gives their workers' variables."""
    os.environ.update(_ENVIRONMENT | _LOOPBACK)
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
    os.environ["HOME"] = private_home
    try:
        yield {
            "HOME": real_home,
            "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
            "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
            **REUSED_MEMORY,
        }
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
