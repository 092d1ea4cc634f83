"""A sweep's trials on Ray Tune: Optuna proposes them, and ASHA stops the poor ones early."""

import logging
import signal
import uuid
from collections.abc import Generator
from concurrent.futures import Future
from contextlib import closing
from typing import Any, TypedDict

import optuna
import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch

from fissura.errors import FissuraError
from fissura.models.card import Epoch
from fissura.store import places
from fissura.store.places import Place
from fissura_jobs.training import launching, progress
from fissura_jobs.training.plan import Data, Plan
from fissura_jobs.training.workers import Work, follow
from fissura_jobs.tuning.sweeps import Range, Sweep

log = logging.getLogger(__name__)

_NAME = "sweep"
_STAGES = 4  # Trials are held against each other after a quarter and a half of their epochs.
_RANDOM_TRIALS = 5


class Trial(TypedDict):
    """`brier` and `accuracy` are of the validation groups, after `epochs` epochs."""

    id: str
    options: dict[str, Any]
    state: str  # finished, stopped or failed
    epochs: int
    brier: float | None
    accuracy: float | None
    error: str | None


class _Logged(tune.Callback):
    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        ended = sum(other.status == "TERMINATED" or other is trial for other in trials)
        log.info("Trial %d: %s", ended, describe(_trial(trial.config, trial.last_result)))


def run(data: Data, sweep: Sweep, seed: int, folder: Place, workers: int, gpu: bool) -> list[Trial]:
    """Each trial leaves its graph in `folder / id`. A sweep that was stopped there goes on."""
    at_once = min(launching.runs_at_once(workers, gpu), sweep.trials)
    logging.getLogger("ray.tune").setLevel(logging.ERROR)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    work = tune.with_parameters(
        _work, data=data, sweep=sweep, seed=seed, folder=folder, workers=workers, gpu=gpu
    )
    each: dict[str, float] = {"CPU": 1, "GPU": int(gpu)}
    # A trial of several workers only follows them, and holds no core of its own.
    needs = [each] if workers == 1 else [{}, *[each] * workers]
    trainable = tune.with_resources(work, tune.PlacementGroupFactory(needs))
    filesystem, path = places.for_arrow(folder)
    if tune.Tuner.can_restore(f"{path}/{_NAME}", filesystem):
        log.info("Going on with a sweep that was stopped")
        tuner = tune.Tuner.restore(
            f"{path}/{_NAME}", trainable, resume_errored=True, storage_filesystem=filesystem
        )
    else:
        search = OptunaSearch(
            points_to_evaluate=[sweep.first_point(data.kind)],
            sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed),
        )
        tuner = tune.Tuner(
            trainable,
            param_space={
                name: tune.loguniform(v.low, v.high) if isinstance(v, Range) else tune.choice(v)
                for name, v in sweep.search.items()
            },
            tune_config=tune.TuneConfig(
                metric="brier",
                mode="min",
                search_alg=ConcurrencyLimiter(search, at_once),
                scheduler=ASHAScheduler("stage", max_t=_STAGES, grace_period=1, reduction_factor=2),
                num_samples=sweep.trials,
                reuse_actors=workers == 1,
            ),
            run_config=tune.RunConfig(
                name=_NAME,
                storage_path=path,
                storage_filesystem=filesystem,
                verbose=0,
                callbacks=[_Logged()],
                failure_config=tune.FailureConfig(max_failures=2),
            ),
        )
    # Tune catches Ctrl-C to save the sweep. It then returns as if done, and keeps the handler.
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        results = tuner.fit()
    finally:
        if signal.getsignal(signal.SIGINT) != on_ctrl_c:
            signal.signal(signal.SIGINT, on_ctrl_c)
    ended = [
        r
        for r in map(results.__getitem__, range(len(results)))
        if r.error or (r.metrics or {}).get("done")
    ]
    if len(ended) < sweep.trials:
        raise KeyboardInterrupt
    return [_trial(result.config, result.metrics, result.error) for result in ended]


def describe(trial: Trial) -> str:
    options = ", ".join(
        f"{name} {value:.2g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in trial["options"].items()
    )
    outcome = trial["error"] or f"Brier score {trial['brier']}, after {trial['epochs']} epochs"
    return f"{options}: {trial['state']}, {outcome}"


def _trial(point: Any, last: Any, crash: Exception | None = None) -> Trial:
    last = last or {}
    error = last.get("error") or (crash and str(crash).strip().splitlines()[-1]) or None
    ended = "finished" if last.get("stage") == _STAGES else "stopped"
    return {
        "id": last.get("trial_id", ""),
        "options": dict(point or {}),
        "state": "failed" if error else ended,
        "epochs": last.get("epochs", 0),
        "brier": None if error else last.get("brier"),
        "accuracy": None if error else last.get("accuracy"),
        "error": error,
    }


def _work(
    point: dict[str, Any],
    data: Data,
    sweep: Sweep,
    seed: int,
    folder: Place,
    workers: int,
    gpu: bool,
) -> None:
    folder /= tune.get_context().get_trial_id()
    places.make_folder(folder)
    try:
        plan = Plan.make(data, sweep.options(data.kind, point), seed)
        reached = 0
        with closing(_epochs(plan, folder, workers, gpu)) as learning:
            for epochs in learning:
                if (stage := len(epochs) * _STAGES // plan.recipe.epochs) > reached:
                    reached, last = stage, epochs[-1]
                    figures = {"brier": last.brier, "accuracy": last.accuracy}
                    tune.report({"stage": stage, "epochs": len(epochs), **figures})
    except (FissuraError, OSError) as error:  # The other trials may still do.
        tune.report({"stage": _STAGES, "brier": 2.0, "error": str(error)})


def _epochs(plan: Plan, folder: Place, workers: int, gpu: bool) -> Generator[list[Epoch]]:
    if len(done := progress.read(folder)) == plan.recipe.epochs:
        yield done
    elif workers > 1:
        yield from follow(_as_tasks, plan, folder, workers, gpu, threads=1)
    else:
        from fissura_jobs.training.learning import learn  # Torch is slow to load.

        yield from learn(plan, folder, gpu, threads=1)


def _as_tasks(work: Work) -> list[Future[None]]:
    """They end with the trial. Ray Train's workers would keep their cores when ASHA stops it."""
    task: Any = ray.remote(num_gpus=int(work.gpu), max_calls=1, max_retries=0)(Work.do)
    name = uuid.uuid4().hex
    return [task.remote(work, rank, name).future() for rank in range(work.workers)]
