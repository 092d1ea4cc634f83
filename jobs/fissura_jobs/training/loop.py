"""The training loop of every network. It knows nothing of Ray."""

import math
from collections.abc import Iterator

import numpy as np
import torch
import torch.distributed as distributed
from numpy.typing import NDArray
from torch import Tensor, nn

from fissura.models import inputs
from fissura_jobs.training.examples import Examples
from fissura_jobs.training.recipes import Recipe

_SETTLING_BATCHES = 30


def fit(
    network: nn.Module,
    examples: Examples,
    targets: NDArray[np.int64],
    recipe: Recipe,
    seed: int,
    device: torch.device,
) -> Iterator[float]:
    """Train `network` in place, and yield each epoch's mean loss.

    In a process group, every process draws the same batches and learns from its share of each.
    """
    rank, workers = 0, 1
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    learner = network
    if distributed.is_initialized():
        rank, workers = distributed.get_rank(), distributed.get_world_size()
        learner = nn.parallel.DistributedDataParallel(network)

    def judge(items: inputs.Inputs) -> NDArray[np.float32]:
        network.eval()
        with torch.no_grad():
            logits = [
                network(**as_tensors(part, device)) for part in inputs.batches(items, recipe.batch)
            ]
        network.train()
        return torch.cat(logits).cpu().numpy()

    # Batches of equal size, so that none is too small for batch norm on any worker.
    steps = math.ceil(len(targets) / recipe.batch)
    size = max(math.ceil(len(targets) / steps / workers), 2)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.learning_rate, total_steps=recipe.epochs * steps
    )
    shuffling, augmenting = np.random.default_rng(seed), np.random.default_rng([seed, rank])
    network.train()
    for _ in range(recipe.epochs):
        total = 0.0
        order = np.resize(shuffling.permutation(len(targets)), (steps, workers, size))
        for rows in order[:, rank]:
            logits = learner(**as_tensors(examples.batch(rows, augmenting, judge), device))
            loss = nn.functional.cross_entropy(logits, torch.from_numpy(targets[rows]).to(device))
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
            total += loss.item()
        yield total / steps
    last = (examples.batch(rows, augmenting, judge) for rows in order[:_SETTLING_BATCHES, rank])
    _settle_batch_norm(network, [as_tensors(batch, device) for batch in last])


def _settle_batch_norm(network: nn.Module, batches: list[dict[str, Tensor]]) -> None:
    """Measure its statistics anew. After a short run, the running ones are of earlier weights."""
    network.eval()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.reset_running_stats()
            layer.momentum = None
            layer.train()
    with torch.no_grad():
        for batch in batches:
            network(**batch)


def as_tensors(items: inputs.Inputs, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in items.items()}
