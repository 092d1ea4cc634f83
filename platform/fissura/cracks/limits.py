"""The widths at which a crack warns and is critical, from a standard or from its owner."""

import re
from typing import NamedTuple

from fissura.errors import FissuraError
from fissura.store.tables import Row

STANDARDS = ("aashto", "eurocode", "aci")
MATERIALS = ("reinforced", "prestressed", "steel", "timber", "masonry", "rock", "other")

# Condition states 2 and 3 begin at these widths, which AASHTO gives in inches.
_AASHTO_MM = {"reinforced": (0.3048, 1.27), "prestressed": (0.1016, 0.2286)}
_ACI_MM = {"dry": 0.41, "humid": 0.30, "de-icing": 0.18, "seawater": 0.15, "water-retaining": 0.10}
EXPOSURES = tuple(_ACI_MM)

# The first that matches. Eurocode's exposure classes stand beside ACI's words.
_MATERIAL_WORDS = {
    "prestressed": r"pre-?stress|tension|^psc?$",
    "steel": r"steel|iron",
    "reinforced": r"reinforced|concrete|^rcc?$",
    "timber": r"timber|wood",
    "masonry": r"masonry|stone|brick",
    "rock": r"rock",
    "other": r"other|alumin",
}
_EXPOSURE_WORDS = {
    "water-retaining": r"retaining|tank|reservoir",
    "seawater": r"sea|marine|coast|\bxs\d",
    "de-icing": r"de-?icing|salt|\bxd\d|\bxf[24]",
    "humid": r"humid|soil|moist|wet|outdoor|\bxc[2-4]|\bx[af]\d",
    "dry": r"dry|indoor|\bx0|\bxc1",
}


class Limit(NamedTuple):
    """`source` names the standard, and is None for the owner's own."""

    critical_mm: float
    warning_mm: float | None = None
    source: str | None = None
    assumed: bool = False

    @property
    def thresholds_mm(self) -> list[float]:
        return [mm for mm in (self.critical_mm, self.warning_mm) if mm is not None]


def material_of(text: str) -> str | None:
    return _first_match(_MATERIAL_WORDS, text)


def exposure_of(text: str) -> str | None:
    return _first_match(_EXPOSURE_WORDS, text)


def standard_of(text: str) -> str:
    if standard := _first_match(
        {"aashto": "aashto", "eurocode": "euro|^e[cn]", "aci": "aci"}, text
    ):
        return standard
    raise FissuraError(f"{text!r} is not a standard. Choose from: {', '.join(STANDARDS)}.")


def limit_for(crack: Row, structure: Row) -> Limit | None:
    """What is said of the crack wins over what is said of its structure.

    None for an element that is known not to be concrete, unless the owner gives a limit.
    """
    warning_mm = crack.get("warning_mm")
    if crack.get("limit_mm"):
        return Limit(crack["limit_mm"], warning_mm)
    limit = _from_standard(crack, structure)
    if limit and warning_mm and warning_mm < limit.critical_mm:
        return limit._replace(warning_mm=warning_mm)
    return limit


def _from_standard(crack: Row, structure: Row) -> Limit | None:
    material = material_of(crack.get("material") or "")
    if material not in (None, *_AASHTO_MM):
        return None
    deck = "deck" in (crack.get("element") or "").lower()
    # What cracks on a steel bridge is its concrete: the deck, a pier or an abutment.
    general = material_of(
        (deck and structure.get("deck_material")) or structure.get("material") or ""
    )
    guessed = material is None and general not in _AASHTO_MM
    material = material or ("reinforced" if guessed else str(general))
    standard = crack.get("standard") or structure.get("standard")
    if standard in (None, "aashto"):
        warning_mm, critical_mm = _AASHTO_MM[material]
        return Limit(critical_mm, warning_mm, f"AASHTO, {material}", guessed or not standard)
    stated = exposure_of(crack.get("exposure") or structure.get("exposure") or "")
    exposure = stated or "humid"
    if standard == "aci":
        return Limit(_ACI_MM[exposure], None, f"ACI 224R design limit, {exposure}", not stated)
    if material == "prestressed":
        return Limit(0.2, None, "Eurocode 2 design limit, prestressed")
    source = f"Eurocode 2 design limit, {material}, {exposure}"
    return Limit(0.4 if exposure == "dry" else 0.3, None, source, guessed or not stated)


def _first_match(words: dict[str, str], text: str) -> str | None:
    return next((name for name, word in words.items() if re.search(word, text.lower())), None)
