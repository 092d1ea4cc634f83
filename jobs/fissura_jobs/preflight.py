"""Before a job starts on a cluster: does every node run this Fissura, and see the job's files?"""

import hashlib
import uuid
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import fissura
import fissura_jobs
from fissura.errors import FissuraError
from fissura.store import places
from fissura.store.home import Home
from fissura.store.places import Place
from fissura_jobs import cluster

_PATIENCE_S = 120


def start(address: str | None, home: Home, archive: Place | None = None) -> None:
    """Start or join Ray. Raise if a node could not do its share."""
    cluster.start(address)
    if cluster.is_own():
        return
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    # It travels as its own code and takes only text, so it also runs where Fissura is missing.
    def check(expected: str, probe: str, archive: str | None) -> str | None:
        try:
            from fissura_jobs import preflight
        except ImportError as error:
            return f"lacks Fissura ({error}). Install it there, with [jobs]"
        if (found := preflight.edition()) != expected:
            return f"runs Fissura {found}, not {expected}. Install the same everywhere"
        return preflight.unreachable(probe, archive)

    own = edition()
    remote: Any = ray.remote(num_cpus=0, max_retries=0)(check)
    places.make_folder(home.tables)
    places.put(probe := home.tables / f"_probe-{uuid.uuid4().hex}", b"", lasting=False)
    try:
        asked = {
            remote.options(
                scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            ).remote(own, str(probe), archive and str(archive)): node
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU")
        }
        # A node that is dying or does not answer will get no work either.
        for answer in ray.wait(list(asked), num_returns=len(asked), timeout=_PATIENCE_S)[0]:
            with suppress(ray.exceptions.RayError):
                if problem := ray.get(answer):
                    name = asked[answer]["NodeManagerHostname"]
                    raise FissuraError(f"The Ray node {name} {problem}.")
    finally:
        probe.unlink(missing_ok=True)


def edition() -> str:
    """The version, and a digest of the code: two commits can have one version."""
    digest = hashlib.sha256()
    for package in (fissura, fissura_jobs):
        for file in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(file.read_bytes())
    return f"{version('fissura')} ({digest.hexdigest()[:7]})"


def unreachable(probe: str, archive: str | None) -> str | None:
    """`probe` is a file that the driver has just put in the home."""
    shared = "Put it in S3, or on a disk that every node has at that path"
    try:
        if not (file := places.at(probe)).exists():
            return f"does not see the home {file.parent.parent}. {shared}"
        places.put(file, b"", lasting=False)
        if archive and not places.at(archive).exists():
            return f"does not see {archive}. {shared}"
    except OSError as error:
        return f"cannot use the job's files: {str(error).rstrip('.')}"
    return None
