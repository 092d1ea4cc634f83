"""Other programs, which `make bench` installs in an environment of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path


def command(script: str, *arguments: object) -> list[str]:
    environment = Path(os.environ.get("FISSURA_PEERS", ".venv-peers"))
    # pycanari links to NCCL even on a CPU.
    nccl = next(environment.glob("lib/*/site-packages/nvidia/nccl/lib"), None)
    if nccl is None:
        sys.exit(f"The peers are not in {environment}. `make bench` installs them.")
    python = "env", f"LD_LIBRARY_PATH={nccl}", environment / "bin" / "python"
    return [str(part) for part in (*python, Path(__file__).with_name(f"{script}.py"), *arguments)]


def run(script: str, *arguments: object) -> object:
    """What it prints last, as JSON."""
    return json.loads(subprocess.check_output(command(script, *arguments)).splitlines()[-1])
