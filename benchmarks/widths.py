"""Crack widths: on real profiles and photos, and on simulated photos whose widths are known."""

import io
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

import fissura
from benchmarks import peers, public, walls
from benchmarks.rendering import DISTRACTIONS, Camera, Wall, photo
from benchmarks.timing import FISSURA, timed
from fissura.widths import comparing, profiles, scales, sizes, surveying
from fissura.widths.landmarks import find_landmarks

_TEST = "photos/sdnet2018/test"


def of_profiles() -> None:
    """One constant is fitted, each time without the profiles that it is then scored on."""
    table = pd.read_csv(public.folder("photos/width-profiles") / "profiles.csv")
    dips = [profiles.dip_of(np.array(line.split(), float)) for line in table["profile"]]
    choices = np.arange(0.7, 1, 0.01)
    found = np.array([[profiles.widths_px(d, d.flatness, c)[0] for d in dips] for c in choices])
    errors = np.abs(found - table["width_px"].to_numpy())
    best = errors.mean(axis=1).argmin()
    public.row("profiles", f"darkness {choices[best]:.2f} fits best")
    fifths = np.random.default_rng(0).permutation(len(table)) % 5
    for name, folds in {"unseen fifths": fifths, "unseen sites": table["site"].to_numpy()}.items():
        held_out = [
            errors[errors[:, folds != fold].mean(axis=1).argmin(), folds == fold]
            for fold in np.unique(folds)
        ]
        public.row("profiles", name, f"mean error {np.concatenate(held_out).mean():.3f} px")
    resolved = np.concatenate([profiles.shows_inside(d.span_px, d.flatness) for d in dips])
    held = errors[best] <= sizes.uncertainty_px(found[best], resolved)
    public.row("profiles", f"{held.mean():.1%} within the uncertainty")


def of_deepcrack(scratch: Path) -> None:
    folder = public.folder("photos/deepcrack")
    files = sorted((folder / "images").iterdir())
    counts: dict[str, list[list[int]]] = {"Fissura": [], "darkness": []}
    for file, answer in zip(
        files, fissura.inspect(files, masks=scratch, home=scratch), strict=True
    ):
        truth = cv2.imread(next((folder / "masks").glob(f"{file.stem}.*")), 0) > 127
        grey = cv2.GaussianBlur(cv2.imread(file, 0), (5, 5), 0)
        masks = cv2.imread(answer["mask"], 0) > 0, grey < 0.6 * np.median(grey)
        for name, mask in zip(counts, masks, strict=True):
            counts[name].append([(mask & truth).sum(), mask.sum(), truth.sum()])
    for name, rows in counts.items():
        for part, some in {"all": rows, "even": rows[::2], "odd": rows[1::2]}.items():
            both, called, true = np.sum(some, axis=0)
            scores = f"precision {both / called:.3f}, recall {both / true:.3f}"
            public.row("DeepCrack", name, part, f"F1 {2 * both / (called + true):.3f}", scores)


def of_tiles(scratch: Path) -> None:
    files = public.manifest(_TEST)
    answers = fissura.inspect([public.folder(_TEST) / p for p in files["path"]], home=scratch)
    for label, outlined in pd.Series([bool(a["cracks"]) for a in answers]).groupby(files["label"]):
        public.row(f"{len(outlined)} {label} SDNET2018 tiles", f"{outlined.mean():.1%} outlined")


def scene(seed: int, **wall: object) -> tuple[Wall, Camera]:
    """Every other wall is covered with a sound tile of SDNET2018 that no model learnt from."""
    rng = np.random.default_rng([seed, 100])
    tile = None
    if seed % 2:
        sound = public.manifest(_TEST).query("label == 'sound'")["path"]
        tile = np.asarray(Image.open(public.folder(_TEST) / rng.choice(sound)), np.float32)
    made = Wall(0, seed, rng.uniform(0.65, 0.95), rng.uniform(60, 120), marker=seed, tile=tile)
    return replace(made, **wall), _camera(rng)


def _camera(rng: np.random.Generator) -> Camera:
    return Camera(
        tilt_deg=rng.uniform(0, 30),
        axis_deg=rng.uniform(0, 360),
        roll_deg=rng.normal(0, 10),
        aim=tuple(rng.normal((-10, 0), 3)),
        blur_px=rng.uniform(0.5, 1.5),
        quality=int(rng.integers(70, 96)),
    )


def _inspected(data: bytes, scratch: Path) -> dict:
    (scratch / "photo.jpg").write_bytes(data)
    return fissura.inspect(scratch / "photo.jpg", home=scratch)[0]


def of_rendered(scratch: Path, count: int = 120) -> None:
    widths_mm = np.geomspace(0.1, 2, count)
    answers = [
        _inspected(photo(*scene(seed, width_mm=mm)), scratch) for seed, mm in enumerate(widths_mm)
    ]
    found, doubts = (
        np.array([a[key] for a in answers], float) for key in ("crack_width_mm", "uncertainty_mm")
    )
    errors, allowed = np.abs(found - widths_mm), np.maximum(0.05, 0.1 * widths_mm)
    public.row(
        f"{count} simulated cracks",
        f"{np.isnan(found).sum()} not measured",
        f"{np.mean(errors <= allowed):.1%} within 0.05 mm or 10%",
        f"{np.mean(errors <= allowed / 2):.1%} within half that",
        f"{np.mean(errors <= doubts):.1%} within the uncertainty",
    )


def of_distractions(scratch: Path, count: int = 20) -> None:
    for name in (None, *DISTRACTIONS):
        answers = [_inspected(photo(*scene(n, distraction=name)), scratch) for n in range(count)]
        public.row(
            f"{count} simulated walls with a marker and {name or 'nothing else'}",
            f"{sum(bool(answer['cracks']) for answer in answers)} outlined",
            f"{sum(answer['label'] == 'cracked' for answer in answers)} called cracked",
        )


def of_repeats(count: int = 30) -> None:
    """Two photos from other angles. Every third pair has a stated scale in place of a marker."""
    errors, doubts = [], []
    for seed in range(count):
        rng = np.random.default_rng([seed, 200])
        wall, _ = scene(seed, width_mm=rng.uniform(0.15, 1), marker=seed if seed % 3 else None)
        grown_mm, views = rng.choice([0, 0.05, 0.1]), []
        for width_mm in (wall.width_mm, wall.width_mm + grown_mm):
            camera = replace(_camera(rng), exposure=rng.uniform(0.7, 1.1))
            camera = camera if seed % 3 else replace(camera, tilt_deg=rng.uniform(0, 8))
            picture = Image.open(io.BytesIO(photo(replace(wall, width_mm=width_mm), camera)))
            survey, _ = surveying.survey(picture)
            survey = replace(survey, landmarks=find_landmarks(picture, survey.marker))
            scale = scales.scale_of(survey.marker, None if seed % 3 else camera.mm_per_px)
            views += [comparing.View(survey, scale)] * bool(survey.traces and scale)
        if len(views) == 2 and (change := comparing.compare(*views)):
            errors.append(abs(change.mm - grown_mm))
            doubts.append(np.hypot(change.uncertainty_mm, comparing.own_uncertainty_mm(views[0])))
    public.row(
        f"{count} simulated pairs",
        f"{len(errors)} aligned",
        f"mean error of the change {np.mean(errors):.3f} mm, largest {max(errors):.3f} mm",
        f"{np.mean(np.less_equal(errors, doubts)):.0%} within the uncertainty",
    )


def of_speed(scratch: Path) -> None:
    """Against Pillow's decoding: within one process, and as whole commands."""
    files = public.manifest(_TEST)
    crazed = Image.new("RGB", (4000, 3000))
    worst = sorted(walls.walls(files), key=lambda wall: -wall.cracked_tiles)[:6]
    for number, wall in enumerate(worst):
        crazed.paste(walls.picture(_TEST, files, wall), (number % 3 * 1536, number // 3 * 1536))
    crazed.save(scratch / "many cracks.jpg", quality=90)
    wall, camera = scene(1, width_mm=0.5)
    one = photo(wall, replace(camera, size=(4000, 3000), quality=90))
    (scratch / "one crack.jpg").write_bytes(one)
    for path in (scratch / "one crack.jpg", scratch / "many cracks.jpg"):
        decoding_s = _seconds(lambda path=path: Image.open(path).load())
        ours_s = _seconds(lambda path=path: fissura.inspect(path, home=scratch))
        command = [FISSURA, "inspect", path, "--home", scratch]
        command_s = timed(command, repeats=5).seconds
        decoding = [
            sys.executable,
            "-c",
            "import PIL.Image, sys; PIL.Image.open(sys.argv[1]).load()",
        ]
        script_s = timed([*decoding, path], repeats=5).seconds
        usual_s = timed(peers.command("medial_axis", path), repeats=3).seconds
        watch = (
            "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL); "
        )
        watch += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1000)"
        peak_mb = int(subprocess.check_output([sys.executable, "-c", watch, *command]))
        public.row(
            f"12 megapixels, {path.stem}",
            f"decoding {decoding_s:.3f} s",
            f"function {ours_s:.2f} s, {ours_s / decoding_s:.0f}x",
            f"command {command_s:.2f} s, {command_s / decoding_s:.0f}x",
            f"a script that decodes {script_s:.3f} s, {command_s / script_s:.0f}x",
            f"scikit-image {usual_s:.2f} s, {usual_s / command_s:.1f}x ours",
            f"{peak_mb} MB",
        )


def _seconds(work) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(scratch: Path) -> None:
    of_profiles()
    of_deepcrack(scratch)
    of_tiles(scratch)
    of_rendered(scratch)
    of_distractions(scratch)
    of_repeats()
    of_speed(scratch)
