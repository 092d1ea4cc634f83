"""Running the workers on Ray Train, and showing their progress."""

import logging
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.util.queue import Empty, Queue

from fissura.errors import FissuraError
from fissura_jobs.training.plan import Plan

log = logging.getLogger(__name__)


class _Backend(Backend):
    share_cuda_visible_devices = True  # NCCL must see the GPUs of a node's other workers.


class _OwnGroup(BackendConfig):
    """In place of `TorchConfig`: the workers form their process group themselves."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _Backend


def launch(plan: Plan, workers: int, gpu: bool) -> tuple[Path, dict[str, Any]]:
    """The folder with the trained weights and graph, and what the first worker reported."""
    unit = "GPU" if gpu else "CPU"
    if workers > (available := int(ray.cluster_resources().get(unit, 0))):
        raise FissuraError(f"{workers} worker(s) need a {unit} each, and Ray has {available}.")
    nodes = [
        int(n["Resources"]["CPU"]) for n in ray.nodes() if n["Alive"] and "CPU" in n["Resources"]
    ]
    threads = max(min(min(nodes) // workers, 8), 1)
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    progress = Queue(actor_options={"num_cpus": 0})
    trainer = DataParallelTrainer(
        _work,
        train_loop_config={"plan": plan, "progress": progress, "threads": threads},
        backend_config=_OwnGroup(),
        scaling_config=ray.train.ScalingConfig(num_workers=workers, use_gpu=gpu),
        run_config=ray.train.RunConfig(name="run", storage_path=str(plan.folder)),
    )
    # On the main thread, Ray Train would take over Ctrl-C for the rest of the process's life.
    fitted: Future[ray.train.Result] = Future()
    threading.Thread(target=_fit, args=(trainer, fitted), daemon=True).start()
    try:
        while not (fitted.done() and progress.empty()):
            with suppress(Empty):
                log.info("%s", progress.get(timeout=0.2))
    finally:
        progress.shutdown(force=True)  # After Ctrl-C, this also ends the workers' run.
    result = fitted.result()
    assert result.checkpoint
    assert result.metrics
    return Path(result.checkpoint.path), result.metrics


def _work(config: dict[str, Any]) -> None:
    # Torch takes seconds to load, and neither this process nor Ray's controller needs it.
    from fissura_jobs.training.worker import work

    work(**config)


def _fit(trainer: DataParallelTrainer, fitted: "Future[ray.train.Result]") -> None:
    try:
        fitted.set_result(trainer.fit())
    except BaseException as error:
        fitted.set_exception(error)
