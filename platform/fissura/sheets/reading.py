"""The one way to open a CSV or xlsx file, as spreadsheets and loggers save it."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pandas as pd
import pyarrow as pa

from fissura.errors import FissuraError
from fissura.media.archives import Upload
from fissura.sheets.delimited import open_text
from fissura.sheets.files import Source, source_of
from fissura.sheets.pieces import IsHeader, Piece, Sheet
from fissura.sheets.workbooks import open_workbook

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PLAINLY_BROKEN = 100_000  # Lines, after which the rest of the file is not waited for.


def read_sheet(data: bytes, name: str, is_header: IsHeader, wanted: str) -> pd.DataFrame:
    """As `open_sheet`, for a file that is of use only if all of it can be read."""
    cells, broken = open_sheet(source_of(Upload(name, data)), is_header, wanted).whole()
    for line, reason in broken.items():
        raise FissuraError(f"{name}, line {line}: {reason}")
    return cells


def open_sheet(
    source: Source, is_header: IsHeader, wanted: str, sheet: str | None = None, quote: str = '"'
) -> Sheet:
    """The rows under the first row that `is_header` accepts.

    `wanted` describes the header for the error that says there is none.
    """
    with source.open() as file:
        kind = file.read(4)
    if kind == _OLD_OFFICE:
        raise FissuraError(
            f"{source.name}: save this old Excel format as .xlsx or CSV, without a password."
        )
    if source.name.lower().endswith((".zip", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".tar")):
        raise FissuraError(f"{source.name}: unpack it first.")
    with _explained(source.name):
        if kind == _ZIP:
            found = open_workbook(source, is_header, sheet)
        else:
            found = open_text(source, is_header, quote)
    if found is None:
        raise FissuraError(f"{source.name}: found no header row with {wanted}.")
    return found._replace(pieces=partial(_trusted, found))


def _trusted(sheet: Sheet) -> Iterator[Piece]:
    """If a tenth of the lines are broken, the others are suspect too."""
    sound, broken, first = 0, 0, None
    with _explained(sheet.name):
        for piece in sheet.pieces():
            sound, broken = sound + len(piece.cells), broken + len(piece.broken)
            first = first or next(iter(piece.broken.items()), None)
            if broken > max(sound, _PLAINLY_BROKEN):
                break
            yield piece
    if first and broken > max(sound // 10, 1):
        raise FissuraError(f"{sheet.name}, line {first[0]}: {first[1]}")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pa.ArrowInvalid, UnicodeError) as error:
        raise FissuraError(f"{name}: not a readable table: {error}") from error
