"""A Ray cluster of two nodes with a core each, on loopback, for the benchmarks and the tests."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fissura_jobs import cluster
from fissura_stack.processes import choose_port


@contextmanager
def two_nodes(variables: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Its `address`, that for `jobs`, `variables` to join it with, its `pid` and the `second`'s."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    own = os.environ | variables | {"PATH": path, "AWS_EC2_METADATA_DISABLED": "true"}
    with subprocess.Popen(
        [sys.executable, "-P", __file__], stdout=subprocess.PIPE, env=own
    ) as head:
        try:
            yield json.loads(next(line for line in head.stdout if line.startswith(b"{")))
        finally:
            head.terminate()


def _serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with cluster.confined() as for_workers:
        os.environ.update({name: value for name, value in for_workers.items() if name != "HOME"})
        from ray.cluster_utils import Cluster

        nodes, port = Cluster(), choose_port()
        sizes = {"num_cpus": 1, "object_store_memory": 400 << 20}
        head = {"include_dashboard": True, "dashboard_port": port}
        nodes.add_node(dashboard_agent_listen_port=choose_port(), **sizes, **head)
        second = nodes.add_node(dashboard_agent_listen_port=choose_port(), **sizes)
        said = {
            "address": nodes.address,
            "jobs": f"http://127.0.0.1:{port}",
            "pid": os.getpid(),
            "second": second.all_processes["raylet"][0].process.pid,
            "variables": {k: v for k, v in os.environ.items() if k.startswith("RAY_")},
        }
        print(json.dumps(said), flush=True)
        signal.pause()


if __name__ == "__main__":
    _serve()
