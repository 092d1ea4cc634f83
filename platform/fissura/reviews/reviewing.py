"""A person's verdict on recordings and photos, and on where they belong."""

from collections.abc import Sequence

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import Changed, checked_id
from fissura.cracks.register.cracks import set_crack
from fissura.errors import FissuraError
from fissura.media import labels
from fissura.models import registry
from fissura.reviews.queue import described, queue
from fissura.store import keys
from fissura.store.home import Home, HomeLike
from fissura.store.tables import REVIEWS, Row
from fissura.store.writes import correct
from fissura.widths import scales
from fissura.widths.unplaced import restate_file

_USUAL_TAP_LABELS = ["intact", "delaminated"]


def review(files: Sequence[str], label: str | None, *, home: HomeLike = None) -> Changed:
    """Say what the files with these SHA-256s show. No label takes the review back.

    It overrides every model in the assessment, and the file's own label in training.
    """
    home = Home.at(home)
    rows = [
        {name: file[name] for name in ("sha256", "model", "model_label")}
        | _meaning(home, file["kind"], label)
        for file in _stored(home, files)
    ]
    changed = correct(home, REVIEWS, rows)
    refresh(home)
    return {"changed": len(changed)}


def link_file(
    file: str,
    structure: str | None,
    crack: str | None = None,
    mm_per_px: float | None = None,
    *,
    home: HomeLike = None,
) -> Changed:
    """Replace the structure, crack and scale of the file with this SHA-256. A new crack is made."""
    home = Home.at(home)
    _stored(home, [file])
    scales.check(mm_per_px)
    if crack is not None:
        structure, crack = checked_id("structure", structure), checked_id("crack", crack)
        set_crack(structure, crack, home=home)
    elif structure is not None:
        structure = checked_id("structure", structure)
    return restate_file(
        home, file, {"structure": structure, "crack": crack, "mm_per_px": mm_per_px}
    )


def classes(home: Home, kind: str) -> list[str]:
    """The labels to offer: those of the serving model, if there is one."""
    model = registry.serving(home).get(kind)
    if kind == "photo":
        return [labels.SOUND, labels.CRACKED]
    return registry.load(home, model).card.classes if model else _USUAL_TAP_LABELS


def _stored(home: Home, files: Sequence[str]) -> list[Row]:
    if not files:
        raise FissuraError("Choose at least one recording or photo.")
    found = described(home, keys.firsts(queue(home, keys.among("sha256", files)), ["sha256"]))
    for missing in {*files} - {file["sha256"] for file in found}:
        raise FissuraError(f"No stored recording or photo has the SHA-256 {missing!r}.")
    return found


def _meaning(home: Home, kind: str, label: str | None) -> Row:
    if label is None:
        return {"label": None, "damaged": None}
    if not (stated := labels.normalise(label.strip())):
        raise FissuraError("The label is empty.")
    if not (label := labels.class_of(kind, stated)):
        raise FissuraError(f"A photo is cracked or sound, not {stated!r}.")
    damaged = labels.is_damaged(label)
    if damaged is None and (model := registry.serving(home).get(kind)):
        sound = registry.load(home, model).card.sound_class
        damaged = label != sound if sound else None
    return {"label": label, "damaged": damaged}
