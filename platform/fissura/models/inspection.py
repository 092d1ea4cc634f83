"""An answer for a file at once, with nothing stored."""

import os
from pathlib import Path

import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media.archives import Files, file_names, read_file
from fissura.media.extracting import EMPTY, NO_TAP, Media, extract, kind_of
from fissura.models import registry
from fissura.models.bundle import Bundle
from fissura.models.voting import vote
from fissura.photos import answering
from fissura.store.home import Home, HomeLike
from fissura.store.tables import Row
from fissura.taps.widths import ESTIMATES
from fissura.widths.sizes import USUAL_LIMIT_MM

Folder = str | os.PathLike[str] | None


def inspect(
    files: Files,
    *,
    model: str | None = None,
    mm_per_px: float | None = None,
    marker_mm: float | None = None,
    limit_mm: float = USUAL_LIMIT_MM,
    masks: Folder = None,
    pictures: Folder = None,
    heat_maps: Folder = None,
    home: HomeLike = None,
) -> list[Row]:
    """One answer a file, in order. `model` stands in for the serving model of its kind.

    Photos that cannot judge `limit_mm` get a warning. `masks`, `pictures` and `heat_maps` are
    folders for each photo's crack pixels, its widths drawn on it, and where it seems cracked.
    """
    home = Home.at(home)
    folders = (Path(folder) if folder else None for folder in (masks, pictures, heat_maps))
    options = answering.Options(mm_per_px, marker_mm, limit_mm, *folders)
    models = registry.serving(home)
    if model:
        models[registry.load(home, model).card.kind] = model
    answers = []
    for file in file_names(files):
        try:
            answer = _answer(home, Path(file), models, options)
        except FissuraError as error:
            answer = {"error": str(error)}
        answers.append({"path": file} | answer)
    return answers


def _answer(home: Home, path: Path, models: dict[str, str], options: answering.Options) -> Row:
    media = Media.of("", read_file(path))
    kind = kind_of(path.name)
    if kind is None:
        raise FissuraError("not named like a recording or a photo")
    if not media.data:
        raise FissuraError(EMPTY)
    bundle = registry.load(home, models[kind]) if kind in models else None
    about = {"model": bundle and bundle.name, "simulated_model": bundle and bundle.card.simulated}
    if kind == "photo" and bundle:
        return answering.answer(home, media, path.stem, bundle, options) | about
    rows, outcome = extract(kind, [media], bundle.settings if bundle else None)
    if (error := outcome.errors.get(media.key, NO_TAP)) != NO_TAP:
        raise FissuraError(error)
    return _recording(rows, bundle) | about


def _recording(taps: pa.Table, bundle: Bundle | None) -> Row:
    blank = dict.fromkeys(("label", "probability", "unfamiliar", *ESTIMATES))
    findings = bundle.findings(taps).to_pylist() if bundle else [blank] * len(taps)
    verdict = vote(findings) if bundle and findings else blank
    return {
        **{name: verdict[name] for name in ("label", "unfamiliar", *ESTIMATES)},
        "taps": [
            {"onset_s": onset_s, **{name: finding[name] for name in blank}}
            for onset_s, finding in zip(taps["onset_s"].to_pylist(), findings, strict=True)
        ],
    }
