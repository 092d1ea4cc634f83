"""Taps one message at a time: with torchaudio and eager torch, or with Fissura's own functions.

Each result is written before its offset is committed, so that a crash loses none. Neither keeps a
table or assesses a structure, and the first takes each recording to hold one tap.
"""

import hashlib
import io
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from confluent_kafka import Consumer

from fissura.media.extracting import Media, extract
from fissura.models import registry
from fissura.models.bundle import Bundle
from fissura.store.home import Home

Score = Callable[[Media], pa.Table]


def torch_scorer(model: Bundle) -> Score:
    import safetensors.torch
    import soundfile
    import torch
    import torchaudio

    from benchmarks.speed.baselines import mfcc_transform, tap_window
    from fissura_jobs.networks.building import build
    from fissura_jobs.training.recipes import named

    torch.set_num_threads(1)  # One tap is too small to share out.
    network = build(named("tap"), len(model.card.classes)).eval()
    network.load_state_dict(safetensors.torch.load_file(model.folder / "weights.safetensors"))
    resample, mfcc = torchaudio.transforms.Resample(48_000, 24_000), mfcc_transform()

    @torch.inference_mode()
    def score(media: Media) -> pa.Table:
        samples, _ = soundfile.read(io.BytesIO(media.data), dtype="float32")
        window = tap_window(resample(torch.from_numpy(samples)))
        features = mfcc(window[None])
        label = model.card.classes[int(network(features)[0].mean(1).argmax())]
        arrays = {"window": [window.numpy()], "mfcc": [features.numpy().ravel()]}
        return pa.table({"sha256": [media.sha256], "label": [label], **arrays})

    return score


def fissura_scorer(model: Bundle) -> Score:
    def score(media: Media) -> pa.Table:
        rows, _ = extract("tap", [media])
        return rows.append_column("label", model.findings(rows)["label"])

    return score


def main(address: str, topic: str, count: str, home: str, target: str, scorer: str) -> None:
    Path(target).mkdir()
    score = globals()[f"{scorer}_scorer"](registry.load(Home.at(home), "tap/1"))
    settings = {"group.id": target, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": address, "fetch.queue.backoff.ms": 10, **settings})
    consumer.subscribe([topic])
    seen = set()
    while len(seen) < int(count):
        message = consumer.poll()
        if (sha256 := hashlib.sha256(message.value()).hexdigest()) not in seen:
            seen.add(sha256)
            rows = score(Media("stream", sha256, message.value()))
            pq.write_table(rows, f"{target}/{sha256}.parquet")
        consumer.commit(message)
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
