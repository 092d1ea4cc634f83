"""Numbers as people and loggers write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# What loggers write in place of a value that they could not measure.
NO_VALUE_CODES = (-999999, -99999, -9999, -7999, -6999, -999, 6999, 7999, 9999, 99999, 999999)
_NO_VALUE_WORDS = r"|[-+]?(?:nan|inf)|n/?a|n\.[ac]\.|null|none|not av\.?|-+|[–—?]|#.*"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def parse_numbers(cells: "pd.Series[str]") -> tuple["pd.Series[float]", "pd.Series[bool]"]:
    """The values, NaN where there is none, and which cells are neither a number nor a blank."""
    values = _plain(cells)
    unreadable = values.isna()
    if unreadable.any():
        odd = cells[unreadable].str.replace("−", "-")
        if odd.str.contains(",").any() and not cells.str.contains(r"\d\.\d").any():
            odd = odd.str.replace(",", ".")  # Among decimal points, 1,234 has two readings.
        values = values.fillna(_plain(odd))
        blank = odd.isna() | odd.str.fullmatch(_NO_VALUE_WORDS, case=False)
        unreadable = values.isna() & ~blank.reindex(cells.index, fill_value=False)
    return values.mask(values.isin(NO_VALUE_CODES)), unreadable


def _plain(cells: "pd.Series[str]") -> "pd.Series[float]":
    text = pa.array(cells, pa.large_string())
    try:
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False)
    return pd.Series(np.where(np.isfinite(values), values, np.nan), cells.index)
