"""Numbers as people and loggers write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# What loggers write in place of a value that they could not measure.
NO_VALUE_CODES = (-999999, -99999, -9999, -7999, -6999, -999, 6999, 7999, 9999, 99999, 999999)
_NO_VALUE_WORDS = r"|[-+]?(?:nan|inf)|n/?a|n\.[ac]\.|null|none|not av\.?|-+|[–—?]|#.*"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


Numbers = tuple["pd.Series[float]", "pd.Series[bool]"]


def parse_numbers(cells: "pd.Series[str]") -> Numbers:
    """The values, NaN where there is none, and which cells are neither a number nor a blank."""
    values = _plain(cells)
    unreadable = values.isna()
    if unreadable.any():
        odd = cells[unreadable].str.replace("−", "-")
        if odd.str.contains(",").any():
            odd = _without_commas(odd, values, bool(cells.str.contains(r"\d\.\d").any()))
        values = values.fillna(_plain(odd))
        blank = odd.isna() | odd.str.fullmatch(_NO_VALUE_WORDS, case=False)
        unreadable = values.isna() & ~blank.reindex(cells.index, fill_value=False)
    return values.mask(values.isin(NO_VALUE_CODES)), unreadable


def _without_commas(
    odd: "pd.Series[str]", plain: "pd.Series[float]", points: bool
) -> "pd.Series[str]":
    """Whether 1,234 is about one or a thousand shows in the column's other cells."""
    grouped = odd.str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").fillna(False)
    only_grouped = (grouped | ~odd.str.contains(",").fillna(False)).all()
    if only_grouped and (odd[grouped].str.contains(r"\.").any() or (plain.abs() >= 100).any()):
        return odd.str.replace(",", "")
    return odd if points else odd.str.replace(",", ".")


def _plain(cells: "pd.Series[str]") -> "pd.Series[float]":
    text = pa.array(cells, pa.large_string())
    try:
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False)
    return pd.Series(np.where(np.isfinite(values), values, np.nan), cells.index)
