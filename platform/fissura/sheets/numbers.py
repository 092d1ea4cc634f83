"""Numbers as people and loggers write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fissura.sheets.habits import Habits, Seen
from fissura.sheets.pieces import CELL

# What loggers write in place of a value that they could not measure.
NO_VALUE_CODES = (-999999, -99999, -9999, -7999, -6999, -999, 6999, 7999, 9999, 99999, 999999)
_NO_VALUE_WORDS = r"|[-+]?(?:nan|inf(?:inity)?)|n/?a|n\.[ac]\.|null|none|not av\.?|-+|[–—?]|#.*"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}"
_SPACES = "[ '\u2019\u00a0\u2009\u202f]"

Numbers = tuple["pd.Series[float]", "pd.Series[bool]"]


def parse_numbers(cells: "pd.Series[str]", habits: Habits | None = None) -> Numbers:
    """The values, NaN where there is none, and which cells are neither a number nor a blank.

    `habits` are those of the column, if these cells are only a piece of it.
    """
    habits, text = habits or Habits(), pa.chunked_array(pa.array(cells, CELL))
    try:
        values, unreadable = _plain(text), np.zeros(len(text), bool)
        _note_plain(habits.seen, text, values)
        is_plain = not habits.judge(_points_group)
    except pa.ArrowInvalid:
        is_plain = False
    if not is_plain:  # A gauge has far fewer values than readings.
        codes, distinct = pd.factorize(cells.fillna(""))
        values, unreadable = _spelt(pd.Series(distinct), habits)
        values, unreadable = values[codes], unreadable[codes]
    return pd.Series(values, cells.index, copy=False), pd.Series(unreadable, cells.index)


def _plain(text: pa.ChunkedArray) -> NDArray[np.float64]:
    if pc.min(pc.binary_length(text)).as_py() == 0:
        text = pc.if_else(pc.equal(text, ""), None, text)
    text[:100].cast(pa.float64())  # Failing takes as long as there are cells.
    values = text.cast(pa.float64()).to_numpy()
    if values.min(initial=0) > -999 and values.max(initial=0) < 999:
        return np.asarray(values)
    return np.where(np.isinf(values) | np.isin(values, NO_VALUE_CODES), np.nan, values)


def _note_plain(seen: Seen, text: pa.ChunkedArray, values: NDArray[np.float64]) -> None:
    seen["point"] = seen["point"] or bool(
        pc.any(pc.match_substring(text, ".").filter(~np.isnan(values))).as_py()
    )
    seen["hundreds"] = seen["hundreds"] or bool((np.abs(values) >= 100).any())


def _spelt(
    cells: "pd.Series[str]", habits: Habits
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """With decimal commas, or with marks between the thousands."""
    cells = cells.str.replace("−", "-")
    spaced = cells.str.fullmatch(rf"{_GROUPED}(?:{_SPACES}\d{{3}})+(?:[.,]\d+)?")
    cells = cells.mask(spaced, cells[spaced].str.replace(_SPACES, "", regex=True))
    either = cells.str.fullmatch(rf"{_GROUPED},\d{{3}}")
    kinds = {
        "decimal comma": cells.str.fullmatch(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?") & ~either,
        "commas group": cells.str.fullmatch(rf"{_GROUPED}(?:,\d{{3}})+(?:\.\d+)?") & ~either,
        "points group": cells.str.fullmatch(rf"{_GROUPED}(?:\.\d{{3}})+,\d+"),
    }
    habits.seen.update(kind for kind, own in kinds.items() if own.any())
    plain = pa.chunked_array(pa.array(cells[cells.str.fullmatch(_NUMBER)], CELL))
    _note_plain(habits.seen, plain, _plain(plain))

    comma = habits.judge(_comma) if either.any() else None
    points = kinds["points group"]
    if habits.judge(_points_group):
        points = points | cells.str.fullmatch(rf"{_GROUPED}(?:\.\d{{3}})+")
    for own, mark, instead in (
        (points, ".", ""),
        (points | kinds["decimal comma"] | either & (comma == "decimal"), ",", "."),
        (kinds["commas group"] | either & (comma == "group"), ",", ""),
    ):
        cells = cells.mask(own, cells[own].str.replace(mark, instead)) if own.any() else cells
    is_number = cells.str.fullmatch(_NUMBER)
    unreadable = ~is_number & ~cells.str.fullmatch(_NO_VALUE_WORDS, case=False)
    return _plain(pa.chunked_array(pa.array(cells.where(is_number), CELL))), unreadable.to_numpy()


def _comma(seen: Seen) -> str | None:
    """Whether 1,234 is about one or a thousand shows in the column's other cells."""
    if seen["points group"] or (seen["decimal comma"] and not seen["point"]):
        return "decimal"
    if not seen["decimal comma"] and (seen["commas group"] or seen["hundreds"]):
        return "group"
    return None if seen["point"] else "decimal"


def _points_group(seen: Seen) -> bool:
    """Beside 1.234,5 the cell 1.234 is a thousand."""
    return bool(seen["points group"])
