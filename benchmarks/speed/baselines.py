"""The same work with Ray Data's readers, torchaudio, NumPy and eager torch.

These neither hash files nor keep originals, so they do a little less than Fissura does.
"""

import io
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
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


def tap_windows(signal: Any) -> list[Any]:
    """A clip holds one tap. Elsewhere, a tap is loud after a tenth of a second's quiet."""
    import torch

    if len(signal) < 24_000:
        return [tap_window(signal)]
    loud = torch.nonzero(signal.abs() > 0.1 * signal.abs().max())[:, 0]
    starts = loud[torch.diff(loud, prepend=torch.tensor([-24_000])) > 2400]
    return [tap_window(signal[start - 1000 : start + 3000]) for start in starts.tolist()]


def ingest_taps(source: str, target: str, batch_size: str = "64") -> None:
    import ray.data

    def features(batch: Batch) -> Batch:
        import torch
        import torchaudio

        windows, paths, taps = [], [], []
        for path, amplitude, rate in zip(
            batch["path"], batch["amplitude"], batch["sample_rate"], strict=True
        ):
            signal = torch.tensor(amplitude, dtype=torch.float32).mean(0)
            found = tap_windows(torchaudio.functional.resample(signal, int(rate), 24_000))
            windows += found
            paths += [path] * len(found)
            taps += range(len(found))
        stacked = torch.stack(windows)
        values = mfcc_transform()(stacked).flatten(1).numpy()
        return {"path": paths, "tap": taps, "window": stacked.numpy(), "values": values}

    recordings = ray.data.read_audio(_unpacked(source, target), include_paths=True)
    recordings.map_batches(features, batch_size=int(batch_size)).write_parquet(target)


def ingest_photos(source: str, target: str, batch_size: str = "64") -> None:
    import ray.data

    def spectra(image: Any) -> bytes:
        tops, lefts = (np.linspace(0, n - 256, -(-n // 256)).astype(int) for n in image.shape)
        grey = np.float32([image[y : y + 256, x : x + 256] for y in tops for x in lefts])
        grey -= grey.mean(axis=(1, 2), keepdims=True)
        power = np.abs(np.fft.fftshift(np.fft.fft2(grey), axes=(1, 2))) ** 2 / 256**2
        pooled = power[:, 6:251, 6:251].reshape(-1, 35, 7, 35, 7).mean(axis=(2, 4))
        return np.rint(30 * np.log10(1 + 100 * pooled)).clip(0, 255).astype(np.uint8).tobytes()

    def features(batch: Batch) -> Batch:
        return {"path": batch["path"], "values": [spectra(image) for image in batch["image"]]}

    photos = ray.data.read_images(_unpacked(source, target), mode="L", include_paths=True)
    photos.map_batches(features, batch_size=int(batch_size)).write_parquet(target)


def _unpacked(source: str, target: str) -> str:
    """Ray Data reads no archives."""
    if Path(source).is_dir():
        return source
    shutil.unpack_archive(source, unpacked := f"{target}-unpacked")
    return unpacked


def score_taps(table: str, dataset: str, home: str, target: str) -> None:
    def arrays(batch: Batch) -> list[Any]:
        return [np.stack(batch["mfcc"]).reshape(-1, 40, 16)]

    _score(table, dataset, home, "tap", target, arrays, 256)


def score_photos(table: str, dataset: str, home: str, target: str) -> None:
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
