"""From a labelled dataset and a sweep to the best trial's published model."""

import os
from typing import TYPE_CHECKING, Any, TypedDict

from fissura.errors import FissuraError
from fissura.store.home import Home, HomeLike
from fissura_jobs import cluster, preflight
from fissura_jobs.documents import write_json
from fissura_jobs.training.finishing import Trained, publish
from fissura_jobs.training.folders import run_folder
from fissura_jobs.training.plan import Data, Plan
from fissura_jobs.tuning import sweeps

if TYPE_CHECKING:
    from fissura_jobs.tuning.trials import Trial


class Best(Trained):
    options: dict[str, Any]


class Tuned(TypedDict):
    best: Best
    trials: "list[Trial]"


def tune(
    kind: str,
    *,
    dataset: str,
    sweep: str | os.PathLike[str] | None = None,
    trials: int | None = None,
    seed: int = 0,
    workers: int = 1,
    gpu: bool = False,
    noise: str | os.PathLike[str] | None = None,
    sound: str | None = None,
    with_reviews: bool = False,
    ray_address: str | None = None,
    home: HomeLike = None,
) -> Tuned:
    """Search a TOML `sweep`, or the default one, and publish the trial that validates best.

    Only that one is scored on the test groups. `workers` and `gpu` are each trial's.
    """
    searched = sweeps.read(kind, sweep)
    if seed < 0 or workers < 1 or (trials is not None and trials < 1):
        raise FissuraError("Give a seed of 0 or more, and at least one worker and one trial.")
    searched.trials = trials or searched.trials
    cluster.require_extra()
    data = Data.read(Home.at(home), kind, dataset, noise, sound, with_reviews)
    Plan.make(data, searched.options(kind, searched.first_point(kind)), seed)  # Is there enough?
    preflight.start(ray_address, data.home)
    from fissura_jobs.tuning.trials import run  # Ray reads its settings on import.

    identity = (data.fingerprint, searched, seed, workers, gpu)
    with run_folder(data.home, f"tune-{kind}", identity) as folder:
        tried = run(data, searched, seed, folder, workers, gpu)
        finished = [trial for trial in tried if trial["state"] == "finished"]
        if finished:
            best = min(finished, key=lambda trial: trial["brier"] or 0)
            plan = Plan.make(data, searched.options(kind, best["options"]), seed)
            trained = publish(plan, folder / best["id"])
    if not finished:  # Outside the run, so that the next attempt starts afresh.
        reason = next(filter(None, (trial["error"] for trial in tried)), "all were stopped")
        raise FissuraError(f"No trial finished: {reason}")
    result: Tuned = {"best": {**trained, "options": plan.recipe.options}, "trials": tried}
    record = data.home.reports / f"{trained['model'].replace('/', '-')}-sweep.json"
    write_json(record, result)
    return result
