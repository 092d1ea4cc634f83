"""From a labelled dataset to a published model."""

import logging
import shutil
import tempfile
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypedDict

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.media.datasets import labelled_files
from fissura.media.extracting import Settings, decode_settings
from fissura.models import inputs, registry
from fissura.models.bundle import CARD, GRAPH, SEEN, Bundle
from fissura.models.card import Card
from fissura.models.familiarity import Familiar, signatures
from fissura.models.network import Network, softmax
from fissura.store import views
from fissura.store.delta import Snapshot
from fissura.store.home import Home, HomeLike
from fissura.store.tables import FEATURES, FILE_KEY, FILES
from fissura.taps.features import TapSettings
from fissura_jobs import cluster
from fissura_jobs.evaluation import Scores, scores_on
from fissura_jobs.training.plan import Plan
from fissura_jobs.training.splits import split_by_group

log = logging.getLogger(__name__)

_FAMILIAR_FILES = 2000


class Trained(TypedDict):
    model: str
    serving: bool
    simulated: bool
    metrics: Scores


def train(
    kind: str,
    *,
    dataset: str,
    seed: int = 0,
    workers: int = 1,
    gpu: bool = False,
    epochs: int | None = None,
    ray_address: str | None = None,
    home: HomeLike = None,
) -> Trained:
    """Train a `tap` or `photo` model. Its metrics are on groups that were held out from it."""
    cluster.require_extra()
    home = Home.at(home)
    if kind not in FEATURES or seed < 0 or workers < 1 or (epochs is not None and epochs < 1):
        raise FissuraError("Train 'tap' or 'photo', with at least one worker and one epoch.")
    version = {table.name: Snapshot(home, table).version for table in (FILES, FEATURES[kind])}
    files = labelled_files(home, dataset, kind)
    split = split_by_group(files, seed)
    classes = labels.ordered(set(files["label"].to_pylist()))
    settings = _settings(home, kind, files)
    log.info("Files by split: %s", ", ".join(f"{len(part)} {name}" for name, part in split.items()))

    cluster.start(ray_address)
    from fissura_jobs.training.launching import launch  # Ray reads its settings on import.

    home.models.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".training-", dir=home.models, ignore_cleanup_errors=True
    ) as scratch:
        plan = Plan(home, kind, split["train"], classes, settings, epochs, seed, Path(scratch))
        checkpoint, reported = launch(plan, workers, gpu)
        folder = Path(shutil.copytree(checkpoint, Path(scratch, "bundle")))
        network = Network(folder / GRAPH, kind, settings)
        seen = pa.concat_tables([split["train"], split["validation"]]).sort_by("sha256")
        pq.write_table(seen.select(["sha256", "group"]), folder / SEEN)
        validation = inputs.read_rows(home, kind, split["validation"])
        sample = inputs.read_rows(home, kind, seen.slice(0, _FAMILIAR_FILES))
        card = Card(
            kind=kind,
            network=reported["network"],
            classes=classes,
            sound_class=classes[0] if labels.is_damaged(classes[0]) is False else None,
            settings=asdict(settings),
            temperature=_temperature(network, validation, classes),
            dataset=dataset,
            data_version=version,
            simulated=pc.any(files["simulated"]).as_py() or False,
            seed=seed,
            created=datetime.now(UTC),
            losses=reported["losses"],
            metrics={},
            familiar=_familiar(sample, settings),
        )
        _write_card(folder, card)
        metrics = scores_on(home, Bundle("the new model", folder), split["test"])
        _write_card(folder, replace(card, metrics=dict(metrics)))
        name = registry.publish(home, kind, folder)
    serving = registry.serving(home)[kind] == name
    return {"model": name, "serving": serving, "simulated": card.simulated, "metrics": metrics}


def _settings(home: Home, kind: str, files: pa.Table) -> Settings:
    rows = views.read_described(home, FEATURES[kind], files, [*FILE_KEY, "settings"])
    found = {decode_settings(kind, text) for text in pc.unique(rows["settings"]).to_pylist()}
    if len(found) > 1:
        raise FissuraError("The dataset mixes feature settings. Ingest it again as a new dataset.")
    return found.pop()


def _temperature(network: Network, rows: pa.Table, classes: list[str]) -> float:
    """The softening that best fits the validation groups.

    It never sharpens: a few groups that all come out right are no proof that the next will.
    """
    logits = np.array([logits for logits, _ in network.run(rows)])
    right = (np.arange(len(rows)), [classes.index(label) for label in rows["label"].to_pylist()])
    tried = np.geomspace(1, 20, 61)
    fits = [np.log(softmax(logits / temperature)[right] + 1e-12).mean() for temperature in tried]
    return round(float(tried[np.argmax(fits)]), 3)


def _familiar(rows: pa.Table, settings: Settings) -> Familiar:
    if isinstance(settings, TapSettings):
        return Familiar.fit(signatures(inputs.tap_inputs(rows, settings)))
    photos = (inputs.photo_inputs(rows, row, settings) for row in range(len(rows)))
    return Familiar.fit(np.concatenate([signatures(tiles) for tiles in photos]))


def _write_card(folder: Path, card: Card) -> None:
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)))
