"""The delays of pycanari on the ramps of `trends`, with its settings chosen in hindsight."""

import json
from pathlib import Path

import numpy as np

from benchmarks import gauges, peers
from benchmarks.public import row
from benchmarks.trends import ROCK, ROCK_ONSETS

_STEPS = {"brezno": "2022-03-14"}


def main(_: Path) -> None:
    print("\n| series | threshold | median days | missed | setting |")
    for name in ROCK:
        arguments = gauges.file(name), _STEPS.get(name, ""), json.dumps(ROCK_ONSETS)
        tried = peers.run("switching", "delays", *arguments)
        for threshold in ("usual", "tuned"):
            quiet = [one for one in tried if threshold == "tuned" or one["clean"] <= 0.5]
            best = min(quiet, key=lambda one: np.median(one[threshold]))
            delays = best[threshold]
            row(
                name, threshold, f"{np.median(delays):.0f}", np.isinf(delays).sum(), best["setting"]
            )
