"""Running a plan on Ray Train's workers."""

import logging
import threading
import uuid
from concurrent.futures import Future
from typing import Any

import ray
import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from fissura.errors import FissuraError
from fissura.store import places
from fissura_jobs import cluster
from fissura_jobs.training.workers import MOST_THREADS, Work

_RESTARTS = 3


class _Backend(Backend):
    share_cuda_visible_devices = True  # NCCL must see the GPUs of a node's other workers.


class _OwnGroup(BackendConfig):
    """In place of `TorchConfig`: the workers form their process group themselves."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _Backend


class _Trainer(DataParallelTrainer):
    def _create_default_callbacks(self) -> list[Any]:
        """The cleaner asks Ray's dashboard. Where there is none, it delays the end by 12 s."""
        every = super()._create_default_callbacks()
        unwanted = PlacementGroupCleanerCallback if cluster.is_own() else ()
        return [callback for callback in every if not isinstance(callback, unwanted)]


def runs_at_once(workers: int, gpu: bool) -> int:
    """How many runs of so many workers the cluster holds. Ray would wait for ever for more."""
    unit = "GPU" if gpu else "CPU"
    if workers > (available := int(ray.cluster_resources().get(unit, 0))):
        raise FissuraError(f"{workers} worker(s) need a {unit} each, and Ray has {available}.")
    return available // workers


def threads_each(workers: int) -> int:
    cores = [node["Resources"].get("CPU") for node in ray.nodes() if node["Alive"]]
    return max(min(int(min(filter(None, cores))) // workers, MOST_THREADS), 1)


def on_ray_train(work: Work) -> list[Future[None]]:
    """Workers that die are replaced, and go on from the run's checkpoint."""
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    filesystem, path = places.for_arrow(work.folder / "ray")
    trainer = _Trainer(
        _do,
        train_loop_config={"work": work},
        backend_config=_OwnGroup(),
        scaling_config=ray.train.ScalingConfig(num_workers=work.workers, use_gpu=work.gpu),
        run_config=ray.train.RunConfig(
            name=work.wanted.name,
            storage_path=path,
            storage_filesystem=filesystem,
            failure_config=ray.train.FailureConfig(max_failures=_RESTARTS),
        ),
    )
    # On the main thread, Ray Train would take over Ctrl-C for the rest of the process's life.
    fitted: Future[None] = Future()
    threading.Thread(target=_fit, args=(trainer, fitted), daemon=True).start()
    return [fitted]


def _do(config: dict[str, Work]) -> None:
    work = config["work"]
    if work.gpu:
        import torch
        from ray.train.torch import get_device

        torch.cuda.set_device(get_device())
    work.do(ray.train.get_context().get_world_rank(), broadcast_from_rank_zero(uuid.uuid4().hex))


def _fit(trainer: DataParallelTrainer, fitted: Future[None]) -> None:
    try:
        trainer.fit()
        fitted.set_result(None)
    except ray.train.TrainingFailedError as error:
        cause = str(error).strip().splitlines()[-1]
        fitted.set_exception(FissuraError(f"The training failed {_RESTARTS + 1} times: {cause}"))
    except BaseException as error:
        fitted.set_exception(error)
