"""From a labelled dataset to a published model."""

import logging
import math
import os
import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Any

import loky

from fissura.errors import FissuraError
from fissura.models.card import Epoch
from fissura.store.home import Home, HomeLike
from fissura.store.places import Place
from fissura_jobs import cluster, preflight
from fissura_jobs.training import progress, recipes
from fissura_jobs.training.finishing import Trained, publish
from fissura_jobs.training.folders import run_folder
from fissura_jobs.training.plan import Data, Plan
from fissura_jobs.training.workers import MOST_THREADS, follow

log = logging.getLogger(__name__)

Run = Generator[list[Epoch]]


def train(
    kind: str,
    *,
    dataset: str,
    seed: int = 0,
    workers: int = 1,
    gpu: bool = False,
    noise: str | os.PathLike[str] | None = None,
    sound: str | None = None,
    with_reviews: bool = False,
    ray: bool = True,
    ray_address: str | None = None,
    home: HomeLike = None,
    **options: Any,
) -> Trained:
    """Train a `tap` or `photo` model. Its metrics are on groups that were held out from it.

    `options` are `network` and the fields of its `Recipe`. `noise` holds recordings to mix into
    taps. `sound` is the class that means no damage, if its name does not say so. A short run, or
    any without `ray`, stays in this process. One that was stopped goes on when started again.
    The dataset's reviews always count, and `with_reviews` adds the reviewed files of the others.
    """
    recipes.choose(kind, options)
    if seed < 0 or workers < 1 or (workers > 1 and not ray):
        raise FissuraError("Give a seed of 0 or more, and one worker or, with Ray, more.")
    cluster.require_extra(ray)
    data = Data.read(Home.at(home), kind, dataset, noise, sound, with_reviews)
    plan = Plan.make(data, options, seed)
    sizes = (len(plan.split.seen), len(plan.split.test) + len(plan.split.aside))
    log.info("Training %s on %d files, with %d held out", plan.recipe.network, *sizes)
    on_ray = ray and (workers > 1 or gpu or cluster.is_wanted(ray_address))
    identity = (plan.data.fingerprint, plan.recipe, seed, workers, gpu)
    start = partial(_on_ray, plan, workers, gpu, ray_address)
    launch = start() if on_ray else None  # It may refuse, and then no folder is left.
    with run_folder(plan.data.home, f"train-{kind}", identity) as folder:
        if done := len(progress.read(folder)):
            log.info("Going on with a run that stopped after epoch %d", done)
        if done < plan.recipe.epochs and not launch:
            done = _show(_here(plan, folder, gpu, while_short=ray), plan)
        if done < plan.recipe.epochs:
            _show((launch or start())(folder), plan)
        return publish(plan, folder)


def _here(plan: Plan, folder: Place, gpu: bool, while_short: bool) -> Run:
    """In this process. `while_short`, it stops once the rest is seen to be worth starting Ray."""
    from fissura_jobs.training import learning  # Torch is slow to load.

    # As many threads as on Ray, so that the moment of a move does not show in the weights.
    threads, began_s = min(loky.cpu_count(), MOST_THREADS), time.monotonic()
    with learning.torch_as_found(), closing(learning.learn(plan, folder, gpu, threads)) as run:
        for number, epochs in enumerate(run):
            yield epochs
            took_s, began_s = time.monotonic() - began_s, time.monotonic()
            # The first epoch's time includes reading the data, which the others will not repeat.
            left = min(plan.recipe.epochs - len(epochs), math.inf if number else 1)
            if while_short and took_s * left > cluster.WORTH_STARTING_S:
                return


def _on_ray(plan: Plan, workers: int, gpu: bool, address: str | None) -> Callable[[Place], Run]:
    """Start or join Ray, and give what trains on it in a run's folder."""
    preflight.start(address, plan.data.home)
    from fissura_jobs.training import launching  # Ray reads its settings on import.

    launching.runs_at_once(workers, gpu)
    threads = launching.threads_each(workers)
    return lambda folder: follow(launching.on_ray_train, plan, folder, workers, gpu, threads)


def _show(run: Run, plan: Plan) -> int:
    """Returns how many epochs are done."""
    epochs: list[Epoch] = []
    with closing(run):
        for epochs in run:
            progress.show(epochs, plan.recipe.epochs)
    return len(epochs)
