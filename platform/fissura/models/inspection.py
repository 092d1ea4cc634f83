"""An answer for a file at once, with nothing stored."""

from pathlib import Path

import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media.archives import Files, file_names, read_file
from fissura.media.extracting import NO_TAP, Media, extract, kind_of
from fissura.models import registry
from fissura.models.bundle import Bundle
from fissura.models.voting import vote
from fissura.store.home import Home, HomeLike
from fissura.store.tables import Row


def inspect(files: Files, *, model: str | None = None, home: HomeLike = None) -> list[Row]:
    """One answer a file, in order. `model` stands in for the serving model of its kind."""
    home = Home.at(home)
    models = registry.serving(home)
    if model:
        models[registry.load(home, model).card.kind] = model
    answers = []
    for file in file_names(files):
        try:
            answer = _answer(home, Path(file), models)
        except FissuraError as error:
            answer = {"error": str(error)}
        answers.append({"path": file} | answer)
    return answers


def _answer(home: Home, path: Path, models: dict[str, str]) -> Row:
    media = Media.of("", read_file(path))
    kind = kind_of(path.name)
    if kind is None:
        raise FissuraError("not named like a recording or a photo")
    bundle = registry.load(home, models[kind]) if kind in models else None
    rows, outcome = extract(kind, [media], bundle.settings if bundle else None)
    if (error := outcome.errors.get(media.key, NO_TAP)) != NO_TAP:
        raise FissuraError(error)
    about = {"model": bundle and bundle.name, "simulated_model": bundle and bundle.card.simulated}
    return (_recording if kind == "tap" else _photo)(rows, bundle) | about


def _recording(taps: pa.Table, bundle: Bundle | None) -> Row:
    blank = {"label": None, "probability": None}
    findings = bundle.findings(taps).to_pylist() if bundle else [blank] * len(taps)
    verdict = vote(findings) if bundle and findings else {"label": None, "unfamiliar": None}
    return {
        "label": verdict["label"],
        "unfamiliar": verdict["unfamiliar"],
        "taps": [
            {"onset_s": onset_s, "label": finding["label"], "probability": finding["probability"]}
            for onset_s, finding in zip(taps["onset_s"].to_pylist(), findings, strict=True)
        ],
    }


def _photo(photo: pa.Table, bundle: Bundle | None) -> Row:
    if bundle is None:
        raise FissuraError("there is no photo model yet: run `fissura train photo` first")
    (finding,) = bundle.findings(photo).to_pylist()
    return {
        "size": [photo["width_px"][0].as_py(), photo["height_px"][0].as_py()],
        **{name: finding[name] for name in ("label", "probability", "unfamiliar")},
        # The photo model classifies. It does not outline or measure.
        **dict.fromkeys(("crack_width_px", "crack_width_mm", "mask")),
    }
