"""What a label means."""

import re
import unicodedata
from functools import lru_cache

SOUND, CRACKED = "sound", "cracked"

_SOUND_WORDS = {SOUND, "intact", "uncracked", "noncracked", "nocrack", "undamaged", "healthy"}
_CRACK_WORDS = {CRACKED, "crack"}
_OTHER_DAMAGE_WORDS = {"delaminated", "damaged", "hollow", "debonded"}


def width_mm(label: str) -> float | None:
    """The width that a label such as `2.62mm` states."""
    stated = re.fullmatch(r"(\d+(?:[.,]\d+)?) ?mm", label, re.IGNORECASE)
    return float(stated[1].replace(",", ".")) if stated else None


@lru_cache(maxsize=256)
def normalise(label: str) -> str:
    label = unicodedata.normalize("NFKC", label).rstrip(".\0")
    width = width_mm(label)
    return label.lower() if width is None else f"{width:g}mm"


def is_damaged(label: str) -> bool | None:
    """None for a label that is neither a class word nor a width."""
    if (width := width_mm(label)) is not None:
        return width > 0
    if _word(label) in _SOUND_WORDS:
        return False
    return True if _word(label) in _CRACK_WORDS | _OTHER_DAMAGE_WORDS else None


def class_of(kind: str, label: str) -> str | None:
    """The class that a model of this kind learns for a label. Photos have just two."""
    if kind == "tap":
        return label
    if is_damaged(label) is False:
        return SOUND
    return CRACKED if _word(label) in _CRACK_WORDS or width_mm(label) else None


def ordered(labels: set[str]) -> list[str]:
    """Sound first, then widths from narrow to wide, then the rest by name."""
    return sorted(labels, key=lambda x: (is_damaged(x) is not False, width_mm(x) or 0, x))


def widths_mm(classes: list[str]) -> list[float] | None:
    """The width of each class, if they all are widths. A word for sound counts as none wide."""
    found = [0.0 if is_damaged(label) is False else width_mm(label) for label in classes]
    return None if None in found else [width or 0.0 for width in found]


def _word(label: str) -> str:
    return re.sub(r"[-_ ]", "", label.lower())
