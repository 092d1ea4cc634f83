"""From a plan to a trained graph in a folder. With or without Ray, each process runs this."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import pyarrow as pa
import torch
import torch.distributed as distributed
from numpy.typing import NDArray
from torch import nn

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.models import inputs
from fissura.models.card import Epoch
from fissura.models.scores import truth
from fissura.store.places import Place
from fissura.taps.features import TapSettings
from fissura_jobs.networks.building import build
from fissura_jobs.training import progress
from fissura_jobs.training.examples import Examples, PhotoExamples, TapExamples
from fissura_jobs.training.exporting import export
from fissura_jobs.training.loop import Lesson, fit
from fissura_jobs.training.plan import Plan

_CHECKPOINT = "checkpoint.pt"
_SAMPLE = 128


def learn(plan: Plan, folder: Place, gpu: bool, threads: int = 0) -> Generator[list[Epoch]]:
    """Yields the epochs so far. The graph and weights are written before the last is yielded."""
    if gpu and not torch.cuda.is_available():
        raise FissuraError("torch finds no CUDA GPU on this machine.")
    device = torch.device("cuda" if gpu else "cpu")
    # A tap network is too small to share out, and on a busy machine threads wait for each other.
    if threads := (1 if plan.data.kind == "tap" else threads):
        torch.set_num_threads(threads)
    cv2.setNumThreads(1)
    leads = not distributed.is_initialized() or distributed.get_rank() == 0
    rows = plan.read(plan.split.seen)
    lesson = make_lesson(plan, rows)
    torch.manual_seed(plan.seed)
    network = build(plan.recipe, len(plan.data.classes))
    checkpoint, mixed_precision = folder / _CHECKPOINT, uses_mixed_precision(plan, gpu)
    for epochs in fit(network, lesson, plan.recipe, plan.seed, device, checkpoint, mixed_precision):
        if not np.isfinite(epochs[-1].brier):
            raise FissuraError("The training diverged. Use a lower learning rate.")
        if leads:
            if len(epochs) == plan.recipe.epochs:
                save(network, lesson, plan, folder)
            progress.write(folder, epochs)
        yield epochs


@contextmanager
def torch_as_found() -> Iterator[None]:
    """For a user's own process. `learn` sets torch's seed and its number of threads."""
    threads = torch.get_num_threads()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)


def uses_mixed_precision(plan: Plan, gpu: bool) -> bool:
    return gpu or bool(plan.recipe.is_plain and torch.cpu.get_capabilities().get("avx512_bf16"))


def make_lesson(plan: Plan, rows: pa.Table) -> Lesson:
    settings, classes = plan.recipe.settings, truth(plan.data.classes, rows)
    examples: Examples
    if isinstance(settings, TapSettings):
        examples = TapExamples(rows, classes, settings, plan.recipe.augment, plan.data.noise)
    else:
        examples = PhotoExamples(rows, classes, settings, plan.recipe.augment)
    return Lesson(examples, plan.folds(rows), labels.widths_mm(plan.data.classes))


def save(network: nn.Module, lesson: Lesson, plan: Plan, folder: Place) -> None:
    rng = np.random.default_rng(plan.seed)
    sample = lesson.examples.batch(rng.permutation(len(lesson.folds))[:_SAMPLE], _first_tile, rng)
    export(network, sample.inputs, folder, plan.recipe.is_plain and plan.recipe.maps_cracks)


def _first_tile(tiles: inputs.Inputs) -> NDArray[np.float32]:
    return np.zeros((inputs.count(tiles), 2), np.float32)
