"""Numbers as people and loggers write them."""

from typing import NamedTuple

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
_LEADING = r"[-+]?[1-9]\d{0,2}"  # What may stand before a mark between the thousands.
_SPACES = "[ '\u2019]"

Numbers = tuple["pd.Series[float]", "pd.Series[bool]"]
_Values = NDArray[np.float64]


class Marks(NamedTuple):
    """Whether 1,234 and 1.234 in a column are about one or a thousand.

    That shows in its other cells. If not, it is about one, unless the column's unit is so small
    that its values are often `in_thousands`. Then the file's other columns must show it, or the
    user must say which mark is the `decimal` one.
    """

    habits: Habits
    column: str = ""
    in_thousands: bool = False
    decimal: str | None = None

    def note(self, kind: str) -> None:
        self.habits.seen.update([kind, (self.column, kind)])

    def shows(self, kind: str) -> bool:
        return (self.column, kind) in self.habits.seen

    def comma(self, seen: Seen) -> str:
        if self.decimal:
            return "decimal" if self.decimal == "comma" else "groups"
        if seen[self.column, "points group"]:
            return "decimal"
        if seen[self.column, "decimal comma"]:
            return "mixed" if seen[self.column, "decimal point"] else "decimal"
        if seen[self.column, "commas group"] or seen[self.column, "hundreds"]:
            return "groups"
        if not self.in_thousands:
            return "mixed" if seen[self.column, "decimal point"] else "decimal"
        if bool(seen["decimal comma"]) == bool(seen["decimal point"]):
            return "unknown"
        return "decimal" if seen["decimal comma"] else "groups"

    def points_group(self, seen: Seen) -> bool:
        if self.decimal:
            return self.decimal == "comma"
        among_commas = seen["decimal comma"] and not seen[self.column, "decimal point"]
        return bool(seen[self.column, "points group"] or (self.in_thousands and among_commas))


def parse_numbers(cells: "pd.Series[str]", marks: Marks | None = None) -> Numbers:
    """The values, NaN where there is none, and which cells are neither a number nor a blank."""
    marks, text = marks or Marks(Habits()), _text(cells)
    try:
        values, unreadable = _plain(text), np.zeros(len(text), bool)
        _note_plain(marks, text, values)
        is_plain = not marks.habits.judge(marks.points_group)
    except pa.ArrowInvalid:
        is_plain = False
    if not is_plain:  # A gauge has far fewer values than readings.
        codes, distinct = pd.factorize(cells.fillna(""))
        values, unreadable = _spelt(pd.Series(distinct), marks)
        values, unreadable = values[codes], unreadable[codes]
    return pd.Series(values, cells.index, copy=False), pd.Series(unreadable, cells.index, bool)


def _text(cells: "pd.Series[str]") -> pa.ChunkedArray:
    return pa.chunked_array(pa.array(cells, CELL))


def _plain(text: pa.ChunkedArray) -> _Values:
    if pc.min(pc.binary_length(text)).as_py() == 0:
        text = pc.if_else(pc.equal(text, ""), None, text)
    text[:100].cast(pa.float64())  # Failing takes as long as there are cells.
    values = text.cast(pa.float64()).to_numpy()
    if values.min(initial=0) > -999 and values.max(initial=0) < 999:
        return np.asarray(values)
    return np.where(np.isinf(values) | np.isin(values, NO_VALUE_CODES), np.nan, values)


def _note_plain(marks: Marks, text: pa.ChunkedArray, values: _Values) -> None:
    if not marks.shows("decimal point"):
        pointed = text.filter(pc.and_(pc.match_substring(text, "."), ~np.isnan(values)))
        either = pc.match_substring_regex(pointed, rf"^{_LEADING}\.\d{{3}}$")
        if len(pointed) and not (marks.in_thousands and pc.all(either).as_py()):
            marks.note("decimal point")
    if not marks.shows("hundreds") and (np.abs(values) >= 100).any():
        marks.note("hundreds")


def _spelt(cells: "pd.Series[str]", marks: Marks) -> tuple[_Values, NDArray[np.bool_]]:
    """With decimal commas, or with marks between the thousands."""
    cells = cells.str.replace("−", "-")
    spaced = cells.str.fullmatch(rf"{_LEADING}(?:{_SPACES}\d{{3}})+(?:[.,]\d+)?")
    cells = cells.mask(spaced, cells[spaced].str.replace(_SPACES, "", regex=True))
    either = cells.str.fullmatch(rf"{_LEADING},\d{{3}}")
    points = cells.str.fullmatch(rf"{_LEADING}(?:\.\d{{3}})+,\d+")
    decimal = cells.str.fullmatch(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?") & ~either | points
    commas = cells.str.fullmatch(rf"{_LEADING}(?:,\d{{3}})+(?:\.\d+)?") & ~either
    for kind, own in {
        "points group": points,
        "decimal comma": decimal,
        "commas group": commas,
    }.items():
        if own.any():
            marks.note(kind)
    plain = _text(cells[cells.str.fullmatch(_NUMBER)])
    _note_plain(marks, plain, _plain(plain))

    if either.any():
        comma = marks.habits.judge(marks.comma)
        decimal, commas = (
            decimal | either & (comma == "decimal"),
            commas | either & (comma == "groups"),
        )
        if comma == "unknown":
            marks.habits.doubt(
                f"{cells[either].iloc[0]!r} in {marks.column} could have a decimal comma or be in "
                "the thousands. Say which mark is the decimal one with --decimal comma or point."
            )
    if marks.habits.judge(marks.points_group):
        points |= cells.str.fullmatch(rf"{_LEADING}(?:\.\d{{3}})+")
    for own, mark, instead in ((points, ".", ""), (decimal, ",", "."), (commas, ",", "")):
        cells = cells.mask(own, cells[own].str.replace(mark, instead)) if own.any() else cells
    is_number = cells.str.fullmatch(_NUMBER)
    unreadable = ~is_number & ~cells.str.fullmatch(_NO_VALUE_WORDS, case=False)
    return _plain(_text(cells.where(is_number))), unreadable.to_numpy()
