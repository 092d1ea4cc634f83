"""Numbers as people and loggers write them."""

import numpy as np
import pandas as pd

# What loggers write in place of a value that they could not measure.
NO_VALUE_CODES = (-999999, -99999, -9999, -7999, -6999, -999, 6999, 7999, 9999, 99999, 999999)
_NO_VALUE_WORDS = r"|[-+]?(?:nan|inf)|n/?a|n\.a\.|null|none|not av\.?|-+|[–—?]|#.*"


def parse_numbers(cells: "pd.Series[str]") -> tuple["pd.Series[float]", "pd.Series[bool]"]:
    """The values, NaN where there is none, and which cells are neither a number nor a blank."""
    cells = cells.str.replace("−", "-")
    if not cells.str.contains(r"\d\.\d").any():  # Among decimal points, 1,234 has two readings.
        cells = cells.str.replace(",", ".")
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    values = values.where(np.isfinite(values))
    unreadable = values.isna() & ~cells.str.fullmatch(_NO_VALUE_WORDS, case=False)
    return values.mask(values.isin(NO_VALUE_CODES)), unreadable
