"""Bytes as text."""

import io

import charset_normalizer

from fissura.errors import FissuraError

# In this order: a table of numbers has too few letters to judge an encoding by.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 20


def as_text(data: bytes, name: object) -> str:
    return str(_fit(data, name))


def encoding_of(file: io.BufferedIOBase, name: object) -> str:
    """Of a file that may not fit in memory, going by its first lines that are not plain ASCII."""
    while sample := file.read(_SAMPLE_BYTES):
        if not sample.isascii():
            sample += file.readline(_SAMPLE_BYTES)
            # To the end of a line, which in UTF-16 may be one byte earlier.
            sample = sample[:-1] if len(sample) % 2 and sample.endswith(b"\n") else sample
            return _fit(sample, name).encoding.replace("utf_8", "utf_8_sig")
    return "utf_8"


def _fit(data: bytes, name: object) -> charset_normalizer.CharsetMatch:
    fits = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    fit = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    if fit is None:
        raise FissuraError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252.")
    return fit
