"""Bytes as text."""

import charset_normalizer

from fissura.errors import FissuraError

# In this order: a table of numbers has too few letters to judge an encoding by.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_text(data: bytes, name: object) -> str:
    fits = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    fit = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    if fit is None:
        raise FissuraError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252.")
    return str(fit)
