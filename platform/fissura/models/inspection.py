"""An answer for a file at once, with nothing stored."""

import os
from pathlib import Path

import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media.archives import Files, file_names, read_file
from fissura.media.extracting import NO_TAP, Media, extract, kind_of
from fissura.models import registry
from fissura.models.bundle import Bundle
from fissura.models.voting import vote
from fissura.photos import images
from fissura.photos.heat import heat_map
from fissura.store.home import Home, HomeLike
from fissura.store.tables import Row
from fissura.taps.widths import ESTIMATES


def inspect(
    files: Files,
    *,
    model: str | None = None,
    heat_maps: str | os.PathLike[str] | None = None,
    home: HomeLike = None,
) -> list[Row]:
    """One answer a file, in order. `model` stands in for the serving model of its kind.

    `heat_maps` is a folder for a picture of each photo that shows where it seems cracked.
    """
    home = Home.at(home)
    models = registry.serving(home)
    if model:
        models[registry.load(home, model).card.kind] = model
    answers = []
    for file in file_names(files):
        try:
            answer = _answer(home, Path(file), models, Path(heat_maps) if heat_maps else None)
        except FissuraError as error:
            answer = {"error": str(error)}
        answers.append({"path": file} | answer)
    return answers


def _answer(home: Home, path: Path, models: dict[str, str], heat_maps: Path | None) -> Row:
    media = Media.of("", read_file(path))
    kind = kind_of(path.name)
    if kind is None:
        raise FissuraError("not named like a recording or a photo")
    bundle = registry.load(home, models[kind]) if kind in models else None
    rows, outcome = extract(kind, [media], bundle.settings if bundle else None)
    if (error := outcome.errors.get(media.key, NO_TAP)) != NO_TAP:
        raise FissuraError(error)
    about = {"model": bundle and bundle.name, "simulated_model": bundle and bundle.card.simulated}
    if kind == "photo" and bundle:
        # Cameras reuse names, so the content is in the picture's.
        heat_path = heat_maps and heat_maps / f"{path.stem}-{media.sha256[:8]}-heat.jpg"
        return _photo(rows, bundle, heat_path) | about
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


def _photo(photo: pa.Table, bundle: Bundle, heat_path: Path | None) -> Row:
    outputs = bundle.network.run_rows(photo)
    (finding,) = bundle.findings(photo, outputs).to_pylist()
    (tiles,) = outputs.by_row(bundle.card.calibration.parts(outputs)[:, 1])
    if heat_path:
        heat_path.parent.mkdir(parents=True, exist_ok=True)
        heat_map(images.decode(photo["original"][0].as_py()).picture, tiles).save(heat_path)
    return {
        "size": [photo["width_px"][0].as_py(), photo["height_px"][0].as_py()],
        **{name: finding[name] for name in ("label", "probability", "unfamiliar")},
        "tiles": tiles.round(3).tolist(),
        "heat_map": heat_path and str(heat_path),
        # The photo model classifies. It does not outline or measure.
        **dict.fromkeys(("crack_width_px", "crack_width_mm", "mask")),
    }
