"""What the things that an owner states must be, whether typed or in a table."""

import math
from typing import NotRequired, TypedDict

from fissura.cracks import limits
from fissura.errors import FissuraError
from fissura.store.tables import Row


class Changed(TypedDict):
    changed: int
    notes: NotRequired[list[str]]


def checked_id(what: str, text: str | None) -> str:
    if not (text or "").strip():
        raise FissuraError(f"The {what}'s id is empty.")
    return str(text).strip()


def given(fields: Row) -> Row:
    """What is not given stays as it is."""
    return {name: value for name, value in fields.items() if value is not None}


def check_width(width_mm: float | None) -> None:
    if width_mm is not None and not 0 <= width_mm < math.inf:
        raise FissuraError("The width must be 0 mm or more.")


def checked_setting(row: Row) -> Row:
    """The exposure and the standard, which structures and cracks both have."""
    if row.get("exposure") and not limits.exposure_of(row["exposure"]):
        raise FissuraError(
            f"{row['exposure']!r} is not an exposure. "
            f"Use a Eurocode class such as XD3, or one of: {', '.join(limits.EXPOSURES)}."
        )
    return row | ({"standard": limits.standard_of(row["standard"])} if row.get("standard") else {})
