"""Running the features as commands, as functions, and as jobs that are submitted to Ray."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.breadth.features import STORED, STREAMED, Feature
from benchmarks.breadth.workloads import working_on
from benchmarks.streams.server import Kafka
from benchmarks.timing import FISSURA, Timing, once
from benchmarks.two_nodes import two_nodes

# Sizes follow from times and random names, and a sweep's winner from which trial reports first.
_UNSTEADY = ("bytes", "options")
_SCRIPT = """import json, time, {package}
from glob import glob
function = {function}
start = time.perf_counter()
result = function({arguments})
print(json.dumps([time.perf_counter() - start, result]))"""


def commands(workload: Path) -> Iterator[Timing]:
    for feature, kafka in _each(workload):
        yield once([FISSURA, *_words(feature, kafka), "--json"], feature.status)


def functions(workload: Path) -> Iterator[Timing]:
    """The time is that of the call alone, in a new process that has imported the function."""
    for feature, kafka in _each(workload):
        script = _SCRIPT.format(package=feature.function.split(".")[0], **feature._asdict())
        timing = once([sys.executable, "-c", script.replace("KAFKA", kafka)])
        seconds, result = json.loads(timing.output.splitlines()[-1])
        yield Timing(seconds, timing.peak_mb, json.dumps(result))


def jobs(workload: Path, features: Sequence[Feature]) -> Iterator[Timing]:
    """The memory is that of the whole cluster."""
    with working_on(workload) as folder, two_nodes({}) as nodes:
        submit = [FISSURA.with_name("ray"), "job", "submit", "--address", nodes["jobs"], "--"]
        for feature in features:
            job = f"cd {folder} && {shlex.join(['fissura', *_words(feature)])} --json > result"
            with patch.dict(os.environ, nodes["variables"]):
                timing = once([*submit, "sh", "-c", job], server=nodes["pid"])
            yield timing._replace(output=Path("result").read_text())


def counts(timing: Timing) -> Any:
    """What must be the same through every interface."""

    def kept(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: kept(one) for name, one in value.items() if name not in _UNSTEADY}
        if isinstance(value, list):
            return sum(not _is_by_the_clock(one) for one in value)
        return value if type(value) is int else None

    return kept(json.loads(timing.output))


def _is_by_the_clock(row: Any) -> bool:
    """An alert on old data waits some minutes before it pages."""
    return isinstance(row, dict) and row.get("change") == "ready to page"


def _each(workload: Path) -> Iterator[tuple[Feature, str]]:
    """Each feature, with the broker's address once one runs."""
    with working_on(workload) as folder:
        yield from ((feature, "") for feature in STORED)
        with Kafka(folder / "kafka") as kafka:
            yield from ((feature, kafka.address) for feature in STREAMED)


def _words(feature: Feature, kafka: str = "") -> list[str]:
    words = feature.command.replace("KAFKA", kafka).split()
    return [str(one) for w in words for one in (sorted(Path().glob(w)) if "*" in w else [w])]
