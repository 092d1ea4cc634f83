"""What each Ray Train worker does."""

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import ray.train
import safetensors.torch
import torch
import torch.distributed as distributed
from ray.train.torch import get_device
from ray.util.queue import Queue
from torch import nn

from fissura.models import inputs
from fissura.models.bundle import GRAPH, WEIGHTS
from fissura_jobs.training.loop import as_tensors, fit
from fissura_jobs.training.plan import Plan
from fissura_jobs.training.recipes import RECIPES


def work(plan: Plan, threads: int, progress: Queue) -> None:
    context, device = ray.train.get_context(), get_device()
    torch.set_num_threads(threads)
    if context.get_world_size() > 1:
        _join_group(plan.folder, device)
    recipe = RECIPES[plan.kind]
    recipe = replace(recipe, epochs=plan.epochs or recipe.epochs)
    rows = inputs.read_rows(plan.home, plan.kind, plan.files)
    examples = recipe.examples(rows, plan.settings)
    targets = np.array([plan.classes.index(label) for label in rows["label"].to_pylist()])
    torch.manual_seed(plan.seed)
    network = recipe.build(len(plan.classes), plan.settings)
    leads = context.get_world_rank() == 0
    losses = []
    for loss in fit(network, examples, targets, recipe, plan.seed, device):
        losses.append(round(loss, 4))
        if leads:
            progress.put(f"Epoch {len(losses)} of {recipe.epochs}: loss {loss:.3f}")
    with tempfile.TemporaryDirectory() as folder:
        if leads:
            _save(network, examples.sample(), Path(folder))
        checkpoint = ray.train.Checkpoint.from_directory(folder) if leads else None
        ray.train.report({"network": recipe.network, "losses": losses}, checkpoint)


def _join_group(folder: Path, device: torch.device) -> None:
    """Meet through a file. Torch's usual meeting point listens on every network interface."""
    context = ray.train.get_context()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        init_method=f"file://{folder / 'rendezvous'}",
        rank=context.get_world_rank(),
        world_size=context.get_world_size(),
    )


def _save(network: nn.Module, sample: inputs.Inputs, folder: Path) -> None:
    network = network.cpu().eval()
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            tuple(as_tensors(sample, torch.device("cpu")).values()),
            folder / GRAPH,
            input_names=list(sample),
            output_names=["logits"],
            dynamic_axes={name: {0: "batch"} for name in [*sample, "logits"]},
            dynamo=False,  # The newer exporter takes longer than training a tap model does.
        )
