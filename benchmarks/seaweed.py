"""A real S3 server, on loopback, for the benchmarks and the tests."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyarrow import fs

from fissura_stack.processes import choose_port, server

WEED = Path(__file__).parents[1] / ".tools/bin/weed"
SECRET = "s3cret"
# The owner may use both buckets, and a cluster's nodes only the first.
BUCKET, PRIVATE_BUCKET = "shared", "private"


@contextmanager
def seaweed(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the variables with which its owner reaches it."""
    rights = {
        "owner": ["Admin", "Read", "Write", "List"],
        "node": [f"{action}:{BUCKET}" for action in ("Read", "Write", "List")],
    }
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": own}
        for name, own in rights.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    servers = ("master", "volume", "filer", "s3")
    ports = {f"{name}.{port}": choose_port() for name in servers for port in ("port", "port.grpc")}
    flags = {
        "dir": folder,
        "ip": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 512,
        "volume.max": 100,
        "volume.preStopSeconds": 0,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [WEED, "server", *(f"-{k}={v}" for k, v in (flags | ports).items())]
    with server("SeaweedFS", command, ports["s3.port"]):
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        deadline = time.monotonic() + 90
        while not _made_buckets(endpoint):
            assert time.monotonic() < deadline, "SeaweedFS takes no files"
            time.sleep(0.2)
        yield {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "owner",
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }


def _made_buckets(endpoint: str) -> bool:
    keys = {"access_key": "owner", "secret_key": SECRET, "region": "us-east-1"}
    s3 = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True, **keys)
    try:
        for bucket in (BUCKET, PRIVATE_BUCKET):
            s3.create_dir(bucket)
            with s3.open_output_stream(f"{bucket}/ready") as file:
                file.write(b"ready")
    except OSError:
        return False
    return True
