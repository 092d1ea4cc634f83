"""The same work with Ray Data's readers, torchaudio, NumPy and eager torch.

These neither hash files nor keep originals, so they do a little less than Fissura does.
"""

import io
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fissura_jobs import cluster

Batch = dict[str, Any]


def tap_window(signal: Any) -> Any:
    onset = int((signal.abs() >= 0.3 * signal.abs().max()).int().argmax())
    window = signal[onset - 320 : onset - 320 + 2432]
    return window / window.abs().max()


def mfcc_transform() -> Callable[[Any], Any]:
    import torch
    import torchaudio
    from torchaudio.functional import create_dct, preemphasis

    mel = torchaudio.transforms.MelSpectrogram(
        24_000, 512, hop_length=128, n_mels=40, window_fn=torch.hamming_window, center=False
    )
    dct = create_dct(40, 40, "ortho").T
    return lambda windows: dct @ torch.log(mel(preemphasis(windows, 0.97)) + 0.3)


def ingest_taps(source: str, target: str) -> None:
    import ray.data

    def features(batch: Batch) -> Batch:
        import torch
        import torchaudio

        windows = []
        for amplitude, rate in zip(batch["amplitude"], batch["sample_rate"], strict=True):
            signal = torch.tensor(amplitude, dtype=torch.float32).mean(0)
            signal = torchaudio.functional.resample(signal, int(rate), 24_000)
            windows.append(tap_window(signal))
        stacked = torch.stack(windows)
        mfcc = mfcc_transform()(stacked)
        return {"path": batch["path"], "window": stacked.numpy(), "values": mfcc.flatten(1).numpy()}

    recordings = ray.data.read_audio(source, include_paths=True)
    recordings.map_batches(features, batch_size=64).write_parquet(target)


def ingest_tiles(source: str, target: str) -> None:
    import ray.data

    def features(batch: Batch) -> Batch:
        grey = batch["image"].astype(np.float32)
        grey -= grey.mean(axis=(1, 2), keepdims=True)
        power = np.abs(np.fft.fftshift(np.fft.fft2(grey), axes=(1, 2))) ** 2 / 256**2
        pooled = power[:, 6:251, 6:251].reshape(-1, 35, 7, 35, 7).mean(axis=(2, 4))
        levels = np.rint(30 * np.log10(1 + 100 * pooled)).clip(0, 255).astype(np.uint8)
        return {"path": batch["path"], "values": levels.reshape(len(levels), -1)}

    photos = ray.data.read_images(source, mode="L", include_paths=True)
    photos.map_batches(features, batch_size=64).write_parquet(target)


def score_taps(table: str, dataset: str, home: str, target: str) -> None:
    def arrays(batch: Batch) -> list[Any]:
        return [np.stack(batch["mfcc"]).reshape(-1, 40, 16)]

    _score(table, dataset, home, "tap", target, arrays, 256)


def score_tiles(table: str, dataset: str, home: str, target: str) -> None:
    def arrays(batch: Batch) -> list[Any]:
        from PIL import Image

        images = [np.asarray(Image.open(io.BytesIO(data))) for data in batch["original"]]
        spectra = [np.frombuffer(data, np.uint8).reshape(35, 35) for data in batch["spectra"]]
        return [np.stack(images), np.stack(spectra)]

    _score(table, dataset, home, "photo", target, arrays, 16)


def _score(
    table: str,
    dataset: str,
    home: str,
    kind: str,
    target: str,
    arrays: Callable[[Batch], list[Any]],
    batch_size: int,
) -> None:
    import ray.data
    from ray.data.expressions import col

    from fissura.models import registry
    from fissura.store.home import Home
    from fissura_jobs.training.recipes import named

    bundle = registry.load(Home.at(home), registry.serving(Home.at(home))[kind])
    recipe, classes = replace(named(kind), transfer=False), len(bundle.card.classes)
    weights, calibration = bundle.folder / "weights.safetensors", bundle.card.calibration

    class Predictor:
        def __init__(self) -> None:
            import safetensors.torch

            from fissura_jobs.networks.building import build

            self.network = build(recipe, classes).eval()
            self.network.load_state_dict(safetensors.torch.load_file(weights))

        def __call__(self, batch: Batch) -> Batch:
            import torch

            with torch.inference_mode():
                logits = self.network(*map(torch.tensor, arrays(batch)))[0].mean(1)
                logits /= calibration.temperature
                logits[:, -1] += calibration.offset
            return {"path": batch["path"], "class": logits.argmax(1).numpy()}

    rows = ray.data.read_parquet(table).filter(expr=col("dataset") == dataset)
    rows = rows.repartition(16).materialize()
    # Actors that took whole cores would leave none for the writing.
    pool = ray.data.ActorPoolStrategy(size=int(ray.cluster_resources()["CPU"]))
    rows.map_batches(Predictor, batch_size=batch_size, compute=pool, num_cpus=0.4).write_parquet(
        target
    )


if __name__ == "__main__":
    cluster.start("local")
    globals()[sys.argv[1]](*sys.argv[2:])
