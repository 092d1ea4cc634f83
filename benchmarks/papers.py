"""The papers' networks, ablations and baselines, all through Fissura's own training loop."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from sklearn.ensemble import RandomForestClassifier
from torch import Tensor, nn

from benchmarks import public
from benchmarks.taps import PILLARS
from fissura.models import inputs
from fissura.models.scores import truth
from fissura.store.home import Home
from fissura_jobs.networks.building import build
from fissura_jobs.networks.ensemble import Ensemble
from fissura_jobs.training.learning import make_lesson
from fissura_jobs.training.loop import as_tensors, fit
from fissura_jobs.training.plan import Data, Plan

Body = Callable[[], nn.Module]

_CPU = torch.device("cpu")
_PHOTO_EPOCHS = 2


class Lstm(nn.Module):
    width = 128

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(40, self.width, batch_first=True)

    def forward(self, mfcc: Tensor) -> tuple[Tensor, Tensor]:
        states = self.lstm(mfcc.transpose(1, 2))[0]
        return states[:, -1], states


class Library(nn.Module):
    """One of torchvision's networks, untrained. It takes tiles at 128 px, as dual-input does."""

    width = 128

    def __init__(self, name: str) -> None:
        super().__init__()
        self.network = torchvision.models.get_model(name, num_classes=self.width)

    def forward(self, first: Tensor, _spectrum: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if first.dim() == 3:
            planes = first[:, None].expand(-1, 3, -1, -1)
        else:
            planes = nn.functional.avg_pool2d(first.permute(0, 3, 1, 2) / 128 - 1, 2)
        return self.network(planes), planes


def accuracy(plan: Plan, body: Body | None = None) -> float:
    torch.manual_seed(0)
    network = Ensemble([body()], 2) if body else build(plan.recipe, 2)
    for _ in fit(network, make_lesson(plan, plan.read(plan.split.seen)), plan.recipe, 0, _CPU):
        pass
    test, right = plan.read(plan.split.test), []
    with torch.inference_mode():
        for row, actual in enumerate(truth(plan.data.classes, test)):
            if plan.data.kind == "tap":
                items = inputs.tap_inputs(test.slice(row, 1), plan.recipe.settings)
            else:
                items = inputs.photo_inputs(test, row, plan.recipe.settings)
            right.append(network(*as_tensors(items, _CPU))[0].mean(1).argmax().item() == actual)
    return float(np.mean(right))


def forest(plan: Plan) -> float:
    (x, y), test = (
        (
            inputs.tap_inputs(rows, plan.recipe.settings)["mfcc"].reshape(len(rows), -1),
            truth(plan.data.classes, rows),
        )
        for rows in map(plan.read, (plan.split.seen, plan.split.test))
    )
    return float(RandomForestClassifier(300, random_state=0).fit(x, y).score(*test))


def of_taps(data: Data) -> None:
    published = {"network": "tscnn"}
    gentler = published | {"learning_rate": 0.001}
    runs: dict[str, tuple[dict[str, Any], Callable[[Plan], float]]] = {
        "mel-net, the default": ({}, accuracy),
        "TSCNN": (published, accuracy),
        "without transfer": (published | {"transfer": False}, accuracy),
        "without squeeze-and-excitation": (published | {"squeeze": False}, accuracy),
        "without either": (published | {"transfer": False, "squeeze": False}, accuracy),
        **{
            f"augmented with {name}": (published | {"augment": name}, accuracy)
            for name in ("none", "shift", "volume", "stretch", "zoom")
        },
        **{f"frames of {n}": (published | {"frame": n}, accuracy) for n in (128, 256, 512, 2048)},
        "random forest": (published, forest),
        "LSTM": (published, partial(accuracy, body=Lstm)),
        "ResNet-18": (gentler, partial(accuracy, body=partial(Library, "resnet18"))),
    }
    public.row("taps", "unseen pillars", "random split")
    for name, (options, score) in runs.items():
        plans = (Plan.make(data, options | {"split": split}, 0) for split in ("groups", "random"))
        public.row(name, *(f"{score(plan):.1%}" for plan in plans))


def of_photos(data: Data) -> None:
    published = {"network": "dual-input"}
    gentler = published | {"learning_rate": 0.0001}
    runs: dict[str, tuple[dict[str, Any], Body | None]] = {
        "the default": ({}, None),
        "dual-input": (published, None),
        "its image branch alone": (published | {"branches": "image"}, None),
        "its spectrum branch alone": (published | {"branches": "spectrum"}, None),
        "AlexNet": (gentler, partial(Library, "alexnet")),
        "DenseNet-121": (published, partial(Library, "densenet121")),
        "VGG-16, with batch norm": (gentler, partial(Library, "vgg16_bn")),
    }
    public.row("photos", "accuracy", "training")
    for name, (options, body) in runs.items():
        options = options | {"split": "random", "epochs": _PHOTO_EPOCHS, "batch": 16}
        start = time.perf_counter()
        public.row(
            name,
            f"{accuracy(Plan.make(data, options, 0), body):.1%}",
            f"{time.perf_counter() - start:.0f} s",
        )


def main(scratch: Path) -> None:
    home = Home.at(scratch / "home")
    public.ingest(home, PILLARS, "pillars")
    of_taps(Data.read(home, "tap", "pillars"))
    public.ingest(home, "photos/ozgenel", "ozgenel", slice(None, None, 3))
    of_photos(Data.read(home, "photo", "ozgenel"))
