"""Simulated bridges through every stage."""

import logging
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import fissura
import fissura_jobs
import fissura_streaming
from fissura.cracks.queries import Status, holds_real_data
from fissura.errors import FissuraError
from fissura.store.home import Home, HomeLike
from fissura_jobs import cluster
from fissura_stack.demo_archive import write_archive
from fissura_stack.demo_broker import demo_broker
from fissura_stack.demo_register import add_repeat_photos, register_bridges
from fissura_stack.pages import PAGES_PORT
from fissura_stack.processes import choose_port
from fissura_stack.serving import METRICS_PORT, up

log = logging.getLogger(__name__)

_DATASET = "simulated"
# Simulated data is easy, and the demo should not take minutes.
_SHORT_RECIPES: dict[str, dict[str, Any]] = {
    "tap": {"epochs": 10},
    "photo": {"epochs": 4, "batch": 16, "augment": "rotate,mirror"},
}


def demo(
    *,
    serve: bool = True,
    port: int | None = None,
    metrics_port: int | None = None,
    home: HomeLike = None,
) -> Status:
    """Run every stage on simulated data. With `serve`, then serve it until interrupted."""
    cluster.require_extra()
    home = Home.at(home or os.environ.get("FISSURA_HOME") or "fissura-demo")
    if holds_real_data(home):
        raise FissuraError(f"{home.path} holds real data. Give the demo another --home.")
    if serve:  # A port that is taken should be said now, not after the training.
        port, metrics_port = choose_port(port, PAGES_PORT), choose_port(metrics_port, METRICS_PORT)
    log.info("Everything in this demo is simulated. It is stored in %s", home.path)
    try:
        _make_models(home)
    finally:
        cluster.stop()
    with demo_broker() as broker:
        log.info("[5/5] Streaming two years of simulated readings and an inspection through Kafka")
        register_bridges(home)
        add_repeat_photos(home)
        fissura_streaming.simulate(kafka=broker)
        consumed = fissura_streaming.run(kafka=broker, until_idle=True, home=home)
        log.info("Stored %d of %d messages", consumed["stored"], consumed["consumed"])
        if not serve:
            return fissura.status(home=home)
        return up(
            port=port,
            metrics_port=metrics_port,
            kafka=broker,
            prometheus=shutil.which("prometheus") is not None,
            jobs=[partial(fissura_streaming.simulate, kafka=broker, history=False, live=True)],
            home=home,
        )


def _make_models(home: Home) -> None:
    log.info("[1/5] Ingesting simulated taps of six widths and photos with Ray Data")
    with tempfile.TemporaryDirectory() as folder:
        write_archive(archive := Path(folder, "simulated.zip"))
        stored = fissura_jobs.ingest(archive, dataset=_DATASET, ray_address="local", home=home)
    log.info("Stored %d taps and %d photos", stored["taps"], stored["photos"])
    made = [model["model"] for model in fissura.list_models(home=home)]
    for step, (kind, options) in enumerate(_SHORT_RECIPES.items(), 2):
        log.info("[%d/5] Training a %s model with Ray Train", step, kind)
        if f"{kind}/1" not in made:
            fissura_jobs.train(kind, dataset=_DATASET, ray_address="local", home=home, **options)
        scores = fissura_jobs.evaluate(f"{kind}/1", dataset=_DATASET, report=False, home=home)
        log.info(
            "Accuracy %.2f on %d unseen simulated %ss", scores["accuracy"], scores["count"], kind
        )
    log.info("[4/5] Scoring with Ray Data, the photos by the model that ships")
    log.info("Made %d findings", fissura_jobs.score(ray_address="local", home=home)["scored"])
