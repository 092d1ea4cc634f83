"""The default tap model: on pillars that it never saw, on a random split, in noise, on widths."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import soundfile

import fissura_jobs
from benchmarks import public
from fissura.media.extracting import Media, extract
from fissura.models.bundle import Bundle
from fissura.models.voting import vote
from fissura.store import keys
from fissura.store.home import Home
from fissura_jobs.evaluation.measures import SNRS_DB, accuracy_in_noise
from fissura_jobs.training.plan import Data, Plan
from fissura_streaming.simulation import media

PILLARS = "taps/concrete-pillars"
_SEEDS = range(3)
_FOLDS = 6


def unseen_pillars(data: Data, scratch: Path, **options: object) -> None:
    """Each fold's model is made as `train` makes it from the other five, test groups and all."""
    right, pillars_right, unfamiliar, claimed = [], [], [], []
    for seed in _SEEDS:
        rng, found = np.random.default_rng(seed), []
        by_label = data.files.to_pandas().groupby("label")["group"].unique()
        pillars = [pillar for some in by_label for pillar in rng.permutation(sorted(some))]
        for fold in range(_FOLDS):
            held_out = keys.among("group", pillars[fold::_FOLDS])
            plan = Plan.make(replace(data, files=data.files.filter(~held_out)), options, seed)
            rows = plan.read(data.files.filter(held_out))
            findings = public.trained(plan, scratch).findings(rows).to_pylist()
            for pillar in pillars[fold::_FOLDS]:
                taps = np.flatnonzero(pc.equal(rows["group"], pillar))
                label, own = rows["label"][taps[0]].as_py(), [findings[tap] for tap in taps]
                found += [finding["label"] == label for finding in own]
                pillars_right.append(vote(own)["label"] == label)
            claimed += [finding["probability"] for finding in findings]
            unfamiliar += [finding["unfamiliar"] for finding in findings]
        right.append(np.mean(found))
    public.row("unseen pillars, taps right", f"{np.mean(right):.1%}", np.round(right, 3))
    public.row("unseen pillars, mean probability given", f"{np.mean(claimed):.1%}")
    public.row("unseen pillars, right by vote", f"{np.mean(pillars_right):.1%}")
    public.row("unseen pillars, taps called unfamiliar", f"{np.mean(unfamiliar):.1%}")


def random_split(data: Data, scratch: Path, **options: object) -> None:
    figures = []
    for seed in _SEEDS:
        plan = Plan.make(data, options | {"split": "random"}, seed)
        bundle, rows = public.trained(plan, scratch), plan.read(plan.split.test)
        clean = pc.mean(pc.equal(bundle.findings(rows)["label"], rows["label"])).as_py()
        in_noise = accuracy_in_noise(bundle, rows) or {}
        figures.append([clean, *in_noise.values(), *_noisy_files(bundle, plan.split.test)])
    names = ["clean", *(f"{snr_db} dB" for snr_db in SNRS_DB)]
    names += [f"files at {db} dB: {what}" for db in (0, -9) for what in ("found", "of those right")]
    for name, values in zip(names, np.transpose(figures), strict=True):
        public.row(f"random split, {name}", f"{values.mean():.1%}", values.round(3))


def _noisy_files(bundle: Bundle, files: pa.Table) -> list[float]:
    """Here the noise is on the whole recording, so that the tap must first be found in it."""
    rng, figures = np.random.default_rng(0), []
    for snr_db in (0, -9):
        answers = []
        for file in files.to_pylist():
            samples, rate_hz = soundfile.read(public.folder(PILLARS) / file["path"])
            samples += rng.normal(0, samples.std() * 10 ** (-snr_db / 20), len(samples))
            soundfile.write(noisy := io.BytesIO(), samples, rate_hz, "FLOAT", format="WAV")
            taps, _ = extract("tap", [Media.of("", noisy.getvalue())], bundle.settings)
            if len(taps):
                answers.append(vote(bundle.findings(taps).to_pylist())["label"] == file["label"])
        figures += [len(answers) / len(files), float(np.mean(answers))]
    return figures


def simulated_widths(home: Home, scratch: Path) -> None:
    rng = np.random.default_rng(0)
    for width_mm in media.WIDTHS_MM:
        (folder := scratch / "widths" / f"{width_mm}mm").mkdir(parents=True)
        for specimen in range(15):
            (folder / f"{specimen}.wav").write_bytes(media.recording(width_mm, 10, rng))
    fissura_jobs.ingest(scratch / "widths", home=home)
    plan = Plan.make(Data.read(home, "tap", "widths"), {}, 0)
    bundle = public.trained(plan, scratch)
    for name, widths_mm in {
        "the six that it learnt": np.repeat(media.WIDTHS_MM, 20),
        "any from 0 to 8.5 mm": rng.uniform(0, 8.5, 120),
    }.items():
        recordings = [Media.of("", media.recording(mm, 1, rng)) for mm in widths_mm]
        found = bundle.findings(extract("tap", recordings, bundle.settings)[0]).to_pandas()
        error_mm = (found["estimated_width_mm"] - widths_mm).abs().mean()
        within = (found["estimated_low_mm"] <= widths_mm) & (
            widths_mm <= found["estimated_high_mm"]
        )
        public.row(
            f"simulated widths, {name}",
            f"off by {error_mm:.2f} mm",
            f"{within.mean():.0%} within the interval, {found['unfamiliar'].mean():.0%} unfamiliar",
        )


def main(scratch: Path) -> None:
    home = Home.at(scratch / "home")
    public.ingest(home, PILLARS, "pillars")
    data = Data.read(home, "tap", "pillars")
    unseen_pillars(data, scratch)
    random_split(data, scratch)
    simulated_widths(home, scratch)
