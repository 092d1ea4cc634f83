"""From a labelled dataset to a published model."""

import logging
import os
from contextlib import closing
from typing import Any

from fissura.errors import FissuraError
from fissura.store.home import Home, HomeLike
from fissura_jobs import cluster, preflight
from fissura_jobs.training import progress, recipes
from fissura_jobs.training.finishing import Trained, publish
from fissura_jobs.training.folders import run_folder
from fissura_jobs.training.plan import Data, Plan
from fissura_jobs.training.workers import follow

log = logging.getLogger(__name__)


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
    taps. `sound` is the class that means no damage, if its name does not say so. Without `ray`, the
    same loop runs in this process. A run that was stopped goes on when it is started again.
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
    if ray:
        preflight.start(ray_address, data.home)
        from fissura_jobs.training import launching  # Ray reads its settings on import.

        launching.runs_at_once(workers, gpu)
    identity = (plan.data.fingerprint, plan.recipe, seed, workers, gpu)
    with run_folder(plan.data.home, f"train-{kind}", identity) as folder:
        if done := len(progress.read(folder)):
            log.info("Going on with a run that stopped after epoch %d", done)
        if done < plan.recipe.epochs:
            if ray:
                threads = launching.threads_each(workers)
                run = follow(launching.on_ray_train, plan, folder, workers, gpu, threads)
            else:
                from fissura_jobs.training.learning import learn  # Torch is slow to load.

                run = learn(plan, folder, gpu)
            with closing(run):
                for epochs in run:
                    progress.show(epochs, plan.recipe.epochs)
        return publish(plan, folder)
