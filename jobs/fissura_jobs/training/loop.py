"""The training loop of every network. It knows nothing of Ray."""

import copy
import io
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from numpy.typing import NDArray
from torch import Tensor, nn

from fissura.models import inputs
from fissura.models.card import Epoch
from fissura.store import places
from fissura.store.places import Place
from fissura_jobs.training.examples import Examples, Judge, Numbers
from fissura_jobs.training.pacing import pace
from fissura_jobs.training.recipes import Recipe

_CELL_WEIGHT = 5
_SETTLING_BATCHES = 30
_SAVE_EVERY_S = 1


@dataclass(frozen=True)
class Lesson:
    """`folds[i]` is the member that example `i` is kept from and validates, or -1.

    `widths_mm` has each class's width, if the classes are widths.
    """

    examples: Examples
    folds: Numbers
    widths_mm: list[float] | None = None


def fit(
    network: nn.Module,
    lesson: Lesson,
    recipe: Recipe,
    seed: int,
    device: torch.device,
    checkpoint: Place | None = None,
    mixed_precision: bool = False,
) -> Iterator[list[Epoch]]:
    """Train an ensemble in place. Yields, after each epoch, all the epochs so far.

    In a process group, every process draws the same batches and learns from its share of each.
    A run that goes on from a `checkpoint` ends with the weights of one that was never stopped.
    """
    rank, workers = _place()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    # Older GPUs have only float16, whose small gradients must be scaled up.
    is_old = device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False)
    precision = torch.float16 if is_old else torch.bfloat16
    scaler = torch.amp.GradScaler(device.type, enabled=mixed_precision and is_old)
    stateful: dict[str, Any] = {"network": network, "optimiser": optimiser, "scaler": scaler}
    epochs = _load(checkpoint, stateful, device) if checkpoint and checkpoint.exists() else []
    learner = nn.parallel.DistributedDataParallel(network) if workers > 1 else network
    judge = _judge(network, device)

    # Batches of equal size, so that none is too small for batch norm on any worker.
    learnt = np.flatnonzero((lesson.folds < 0) | (recipe.members > 1))
    steps = math.ceil(len(learnt) / recipe.batch)
    size = max(math.ceil(len(learnt) / steps / workers), 2)
    saved_at = time.monotonic()
    for epoch in range(len(epochs), recipe.epochs):
        shuffled = np.random.default_rng([seed, epoch]).permutation(learnt)
        batches = np.resize(shuffled, (steps, workers, size))[:, rank]
        rng = np.random.default_rng([seed, epoch, rank + 1])
        torch.manual_seed(rng.integers(2**62))
        network.train()
        total = 0.0
        for step, rows in enumerate(batches, epoch * steps):
            items, classes, cells = lesson.examples.batch(rows, judge, rng)
            with torch.autocast(device.type, precision, enabled=mixed_precision):
                logits, _, maps = learner(*as_tensors(items, device))
            loss = _loss(logits.float(), classes, lesson.folds[rows], lesson.widths_mm)
            total += loss.item()
            if recipe.maps_cracks and cells is not None:
                loss = loss + _cell_loss(maps[:, :, 0].float(), cells)
            share = pace(step, steps * recipe.epochs)
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * share
            optimiser.zero_grad()
            scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
            scaler.step(optimiser)
            scaler.update()
        if epoch + 1 == recipe.epochs:
            as_it_was = _judge(copy.deepcopy(network), device)
            last = (lesson.examples.batch(r, as_it_was, rng) for r in batches[:_SETTLING_BATCHES])
            _settle_batch_norm(network, (as_tensors(batch.inputs, device) for batch in last))
        validation = _validate(network, lesson, judge, recipe.batch, device)
        epochs.append(Epoch(*(round(figure, 4) for figure in (total / steps, *validation))))
        is_due = time.monotonic() - saved_at > _SAVE_EVERY_S and len(epochs) < recipe.epochs
        if checkpoint and rank == 0 and is_due:
            _save(checkpoint, stateful, epochs)
            saved_at = time.monotonic()
        yield epochs


def as_tensors(items: inputs.Inputs, device: torch.device) -> tuple[Tensor, ...]:
    return tuple(torch.tensor(array, device=device) for array in items.values())


def _place() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    if not distributed.is_initialized():
        return 0, 1
    return distributed.get_rank(), distributed.get_world_size()


def _loss(logits: Tensor, classes: Numbers, folds: Numbers, widths: list[float] | None) -> Tensor:
    """Cross-entropy, over the members that may learn from each example.

    Widths add the expected distance from the true one, so a near miss costs less than a far one.
    """
    examples, members, _ = logits.shape
    losses = -logits.log_softmax(2)[np.arange(examples), :, classes]
    if widths:
        scaled = logits.new_tensor(widths) / max(widths)
        distances = (scaled - scaled[classes, None]).abs()
        losses = losses + (logits.softmax(2) * distances[:, None]).sum(2)
    allowed = logits.new_tensor(folds[:, None] != np.arange(members))
    return (losses * allowed).sum() / allowed.sum()


def _cell_loss(logits: Tensor, cells: NDArray[np.float32]) -> Tensor:
    """One label a tile says little about a hairline. Drawn cracks also say where they are."""
    wanted = logits.new_tensor(cells)[:, None].expand_as(logits)
    known = ~wanted.isnan()
    losses = nn.functional.binary_cross_entropy_with_logits(
        logits, wanted.nan_to_num(), reduction="none"
    )
    return _CELL_WEIGHT * (losses * known).sum() / known.sum().clamp(min=1)


def _judge(network: nn.Module, device: torch.device) -> Judge:
    return lambda items: np.asarray(_logits(network, items, device).mean(1))


def _logits(network: nn.Module, items: inputs.Inputs, device: torch.device) -> Tensor:
    was_training = network.training
    network.eval()
    with torch.no_grad():
        logits = [network(*as_tensors(part, device))[0] for part in inputs.batches(items, 32)]
    network.train(was_training)
    return torch.cat(logits).cpu()


def _validate(
    network: nn.Module, lesson: Lesson, judge: Judge, batch: int, device: torch.device
) -> list[float]:
    """The Brier score and the accuracy, with each example judged by the member it was kept from."""
    rank, workers = _place()
    held_out = np.flatnonzero(lesson.folds >= 0)
    sums = torch.zeros(2, device=device)
    for start in range(rank * batch, len(held_out), workers * batch):
        rows = held_out[start : start + batch]
        items, classes, _ = lesson.examples.batch(rows, judge, None)
        logits = _logits(network, items, device)[np.arange(len(rows)), lesson.folds[rows]]
        errors = logits.softmax(1) - torch.eye(logits.shape[1])[classes]
        right = logits.argmax(1) == torch.from_numpy(classes)
        sums += torch.stack([errors.square().sum(), right.sum()]).to(device)
    if workers > 1:
        distributed.all_reduce(sums)
    return (sums / len(held_out)).tolist()


def _settle_batch_norm(network: nn.Module, batches: Iterable[tuple[Tensor, ...]]) -> None:
    """Measure its statistics anew. After a short run, the running ones are of earlier weights."""
    network.eval()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.reset_running_stats()
            layer.momentum = None
            layer.train()
    with torch.no_grad():
        for batch in batches:
            network(*batch)
    network.eval()


def _save(path: Place, stateful: dict[str, Any], epochs: list[Epoch]) -> None:
    state = {name: thing.state_dict() for name, thing in stateful.items()}
    torch.save(state | {"epochs": [astuple(epoch) for epoch in epochs]}, saved := io.BytesIO())
    places.put(path, saved.getvalue())


def _load(path: Place, stateful: dict[str, Any], device: torch.device) -> list[Epoch]:
    state = torch.load(io.BytesIO(path.read_bytes()), device, weights_only=True)
    for name, thing in stateful.items():
        thing.load_state_dict(state[name])
    return [Epoch(*figures) for figures in state["epochs"]]
