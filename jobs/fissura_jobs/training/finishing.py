"""From a trained graph to a published model: calibration, what is familiar, scores and card."""

import hashlib
import tempfile
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fissura.models import inputs, registry
from fissura.models.bundle import CARD, GRAPH, SEEN, WEIGHTS, Bundle
from fissura.models.calibration import Calibration
from fissura.models.card import Card
from fissura.models.familiarity import Familiar, signatures
from fissura.models.network import Network
from fissura.models.scores import Scores, scores_of, truth
from fissura.store.places import Place
from fissura.taps.features import TapSettings, mfcc
from fissura_jobs.augmentation.noise import with_noise
from fissura_jobs.documents import write_json
from fissura_jobs.training import progress
from fissura_jobs.training.calibrating import calibrate
from fissura_jobs.training.plan import Plan

_MOST_FILES = 2000


class Metrics(Scores):
    """Of the test files. `random_split` is of unseen files of the groups that were learnt."""

    split: str
    random_split: Scores | None


class Trained(TypedDict):
    model: str
    serving: bool
    simulated: bool
    metrics: Metrics


def publish(plan: Plan, run: Place) -> Trained:
    home, kind = plan.data.home, plan.data.kind
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "bundle")
        bundle = finish(plan, run, folder)
        tested, aside = (scores_of(home, bundle, f) for f in (plan.split.test, plan.split.aside))
        assert tested
        metrics = Metrics(**tested, split=plan.recipe.split, random_split=aside)
        write_json(folder / CARD, replace(bundle.card, metrics=dict(metrics)))
        name = registry.publish(home, kind, folder)
    serving = registry.serving(home)[kind] == name
    return {
        "model": name,
        "serving": serving,
        "simulated": bundle.card.simulated,
        "metrics": metrics,
    }


def finish(plan: Plan, run: Place, folder: Path) -> Bundle:
    """Make a bundle in a new `folder`. It has no scores yet."""
    data, settings = plan.data, plan.recipe.settings
    folder.mkdir()
    for name in (GRAPH, WEIGHTS):
        (folder / name).write_bytes((run / name).read_bytes())
    graph = (folder / GRAPH).read_bytes()
    pq.write_table(plan.split.seen.select(["sha256", "group"]), folder / SEEN, compression="zstd")
    card = Card(
        kind=data.kind,
        network=plan.recipe.network,
        graph_sha256=hashlib.sha256(graph).hexdigest(),
        classes=data.classes,
        sound_class=data.sound_class,
        settings=asdict(settings),
        recipe=plan.recipe.options | {"recorded_noise": data.noise is not None},
        calibration=_calibration(plan, Network(graph, settings)),
        dataset=data.name,
        data_version=data.version,
        simulated=pc.any(data.files["simulated"]).as_py() or False,
        seed=plan.seed,
        created=datetime.now(UTC),
        metrics={},
        epochs=progress.read(run),
        familiar=_familiar(plan),
    )
    write_json(folder / CARD, card)
    return Bundle("the new model", folder)


def _calibration(plan: Plan, network: Network) -> Calibration:
    """Each file is judged by the member that it was kept from."""
    rows = plan.read(plan.split.seen.filter(pc.field("fold") >= 0).slice(0, _MOST_FILES))
    outputs = network.run_rows(rows)
    members = np.repeat(plan.folds(rows), outputs.sizes)
    blind = outputs.logits[np.arange(len(members)), members, None]
    return calibrate(replace(outputs, logits=blind), truth(plan.data.classes, rows), plan.data.kind)


def _familiar(plan: Plan) -> Familiar:
    rows, settings = plan.read(plan.split.seen.slice(0, _MOST_FILES)), plan.recipe.settings
    if not isinstance(settings, TapSettings):
        photos = (inputs.photo_inputs(rows, row, settings) for row in range(len(rows)))
        return Familiar.fit(np.concatenate([signatures(tiles) for tiles in photos]), "photo")
    windows = inputs.tap_windows(rows, settings).astype(np.float32)
    if plan.recipe.is_noisy:  # What it has learnt to hear through is not strange to it.
        rng = np.random.default_rng(plan.seed)
        noisy = with_noise(windows, rng.uniform(-9, 15, len(windows)), rng, plan.data.noise)
        windows = np.concatenate([windows, noisy])
    return Familiar.fit(signatures({"mfcc": mfcc(windows, settings)}), "tap")
