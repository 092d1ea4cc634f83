"""Tables saved as xlsx."""

import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import numpy as np

from fissura.errors import FissuraError
from fissura.sheets.files import Source
from fissura.sheets.pieces import IsHeader, Piece, Row, Sheet, piece_of, top_of

PIECE_CELLS = 500_000
_MOST_ROWS = 1 << 20  # As many as Excel has.
# Unpacked. A sheet is read as it unpacks, but these parts are held in memory.
_LARGEST_BYTES = {
    "sharedStrings": 256 << 20,
    **dict.fromkeys(("styles", "workbook.xml", "Content_Types", "docProps", ".rels"), 32 << 20),
}
_LARGEST_SHEET_BYTES = 2 << 30
# Real sheets pack to about a tenth.
_MOST_PACKED, _SMALL_BYTES = 100, 4 << 20


def open_workbook(source: Source, is_header: IsHeader, chosen: str | None) -> Sheet | None:
    """The first sheet with the header, beginning at the one that was open when it was saved."""
    with _opened(source) as book:
        if chosen and chosen not in book.sheetnames:
            names = ", ".join(book.sheetnames)
            raise FissuraError(f"{source.name} has no sheet {chosen!r}. It has: {names}.")
        tops = {
            page.title: top
            for page in sorted(book.worksheets, key=lambda page: page is not book.active)
            if chosen in (None, page.title) and (top := top_of(_rows(page), is_header))
        }
    if not tops:
        return None
    title, *others = tops
    return Sheet(source.name, tops[title], partial(_pieces, source, title, tops[title]), others)


def _pieces(source: Source, title: str, top: list[Row]) -> Iterator[Piece]:
    with _opened(source) as book:
        rows, cells = {}, 0
        for line, row in itertools.islice(enumerate(_rows(book[title]), 1), len(top), None):
            rows[line], cells = row, cells + max(len(row), len(top[-1]))
            if cells >= PIECE_CELLS:
                yield piece_of(top[-1], [], np.empty(0, int), rows)
                rows, cells = {}, 0
        yield piece_of(top[-1], [], np.empty(0, int), rows)


def _rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # Some programs state a size that leaves rows out.
    for line, row in enumerate(page.iter_rows(values_only=True)):
        if line == _MOST_ROWS:
            raise ValueError(f"a sheet has over {_MOST_ROWS:,} rows")
        yield tuple("" if cell is None else str(cell) for cell in row)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    import openpyxl  # It is slow to load.

    # Its warnings are of styles and extensions that it would drop if the file were saved.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    damaged = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError)
    try:
        with source.open() as file:
            for part in zipfile.ZipFile(file).infolist():
                _check_size(source.name, part)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                yield book
    except (*damaged, LookupError, TypeError, ValueError) as error:
        raise FissuraError(f"{source.name}: not a readable xlsx workbook: {error}") from error


def _check_size(name: str, part: zipfile.ZipInfo) -> None:
    """Python unpacks no more of a part than the size that is stated for it."""
    stated = (size for word, size in _LARGEST_BYTES.items() if word in part.filename)
    largest = min(
        next(stated, _LARGEST_SHEET_BYTES), _SMALL_BYTES + _MOST_PACKED * part.compress_size
    )
    if part.file_size > largest:
        raise FissuraError(
            f"{name}: {part.filename} unpacks to {part.file_size >> 20:,} MiB, which is over the "
            "limit for a workbook. Save the table as CSV."
        )
