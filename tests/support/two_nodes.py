"""A Ray cluster of two nodes with a core each, on loopback. Run it as a script, until SIGTERM."""

import json
import os
import signal
import sys
from pathlib import Path

from fissura_jobs import cluster
from fissura_stack.processes import choose_port

signal.signal(signal.SIGTERM, lambda *_: sys.exit())
with cluster.confined() as for_workers:
    os.environ.update({name: value for name, value in for_workers.items() if name != "HOME"})
    from ray.cluster_utils import Cluster

    nodes, port = Cluster(), choose_port()
    sizes = {"num_cpus": 1, "object_store_memory": 400 << 20}
    agent = "dashboard_agent_listen_port"
    nodes.add_node(include_dashboard=True, dashboard_port=port, **sizes, **{agent: choose_port()})
    second = nodes.add_node(**sizes, **{agent: choose_port()})
    said = {
        "address": nodes.address,
        "jobs": f"http://127.0.0.1:{port}",
        "second": second.all_processes["raylet"][0].process.pid,
        "variables": {name: value for name, value in os.environ.items() if name.startswith("RAY_")},
    }
    Path(sys.argv[1]).write_text(json.dumps(said))
    signal.pause()
