"""A CSV or xlsx file, as spreadsheets and loggers save it, as a frame of text cells."""

import csv
import io
import itertools
import zipfile
from collections.abc import Callable, Iterable, Iterator

import charset_normalizer
import pandas as pd

from fissura.errors import FissuraError

_HEADER_WITHIN_LINES = 100
# In this order: a table of numbers has too few letters to judge an encoding by.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"

# Rows are tuples, which the garbage collector need not walk.
_Row = tuple[str, ...]
IsHeader = Callable[[_Row], bool]
_Lines = Iterator[tuple[int, _Row]]


def read_sheet(data: bytes, name: str, is_header: IsHeader, wanted: str) -> pd.DataFrame:
    """The rows under the first row that `is_header` accepts, indexed by their line in the file.

    Titles above the header, empty rows and repeats of the header are left out. `wanted` describes
    the header for the error that says there is none.
    """
    try:
        found = [
            (header, lines)
            for lines in (_xlsx(data) if name.lower().endswith(".xlsx") else _csv(data, name))
            if (header := _header(lines, is_header))
        ]
        if not found:
            raise FissuraError(f"{name}: found no header row with {wanted}.")
        header, lines = max(found, key=lambda pair: len(pair[0]))
        rows = {line: row for line, row in lines if any(row) and row != header}
    except (csv.Error, zipfile.BadZipFile, KeyError) as error:
        raise FissuraError(f"{name}: not a readable table: {error}") from error
    width = len(header)
    for line, row in [(line, row) for line, row in rows.items() if len(row) != width]:
        if any(row[width:]):
            raise FissuraError(
                f"{name}, line {line}: {len(row)} cells under a header of {width}. "
                "Put quotes round cells that hold the separator."
            )
        rows[line] = row[:width] + ("",) * (width - len(row))
    return pd.DataFrame(list(rows.values()), list(rows), _distinct(header), dtype="str")


def _header(lines: _Lines, is_header: IsHeader) -> _Row | None:
    top = itertools.islice(lines, _HEADER_WITHIN_LINES)
    return next((row for _, row in top if is_header(row)), None)


def _csv(data: bytes, name: str) -> Iterable[_Lines]:
    """The file's lines, once for each delimiter that it might use."""
    fits = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    text = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    if text is None:
        raise FissuraError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252.")

    def lines(delimiter: str) -> _Lines:
        source = io.StringIO(str(text), newline="")
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            yield reader.line_num, tuple(map(str.strip, row))

    return map(lines, _DELIMITERS)


def _xlsx(data: bytes) -> Iterable[_Lines]:
    """The lines of the sheet that was open when the workbook was saved."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    rows = (book.active or book.worksheets[0]).iter_rows(values_only=True)
    return [enumerate((tuple("" if c is None else str(c).strip() for c in row) for row in rows), 1)]


def _distinct(header: _Row) -> list[str]:
    repeats = [header[:place].count(name) for place, name in enumerate(header)]
    return [f"{name} #{n + 1}" if n else name for name, n in zip(header, repeats, strict=True)]
