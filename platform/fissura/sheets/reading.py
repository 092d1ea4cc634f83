"""A CSV or xlsx file, as spreadsheets and loggers save it, as a frame of text cells."""

import csv
import io
import itertools
import zipfile
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fissura.errors import FissuraError
from fissura.sheets.text import as_text

_HEADER_WITHIN_LINES = 100
_DELIMITERS = ",;\t|"

_Row = tuple[str, ...]
IsHeader = Callable[[_Row], bool]


class Sheet(NamedTuple):
    """`cells` is indexed by line. `broken` says of each line that is not among them why not."""

    cells: pd.DataFrame
    above: list[_Row]
    broken: dict[int, str]
    other_sheets: list[str]


def read_sheet(data: bytes, name: str, is_header: IsHeader, wanted: str) -> pd.DataFrame:
    """As `open_sheet`, for a file that is of use only if all of it can be read."""
    sheet = open_sheet(data, name, is_header, wanted)
    for line, reason in sheet.broken.items():
        raise FissuraError(f"{name}, line {line}: {reason}")
    return sheet.cells


def open_sheet(
    data: bytes,
    name: str,
    is_header: IsHeader,
    wanted: str,
    sheet: str | None = None,
    quote: str = '"',
) -> Sheet:
    """The rows under the first row that `is_header` accepts.

    Empty rows and repeats of the header are left out. `wanted` describes the header for the error
    that says there is none.
    """
    if name.lower().endswith(".xls"):
        raise FissuraError(f"{name}: save this old Excel format as .xlsx or CSV.")
    try:
        if name.lower().endswith((".xlsx", ".xlsm")):
            found = _workbook(data, name, is_header, sheet)
        else:
            found = _text(data, name, is_header, quote)
    except (csv.Error, zipfile.BadZipFile, KeyError, pa.ArrowInvalid) as error:
        raise FissuraError(f"{name}: not a readable table: {error}") from error
    if found is None:
        raise FissuraError(f"{name}: found no header row with {wanted}.")
    if len(found.broken) > max(len(found.cells) // 10, 1):  # Then the other lines are suspect too.
        line, reason = next(iter(found.broken.items()))
        raise FissuraError(f"{name}, line {line}: {reason}")
    return found


def _top(rows: Iterable[Iterable[str]], is_header: IsHeader) -> list[_Row]:
    """The rows down to the header, or none."""
    top = []
    for row in itertools.islice(rows, _HEADER_WITHIN_LINES):
        top.append(tuple(cell.strip() for cell in row))
        if is_header(top[-1]):
            return top
    return []


def _text(data: bytes, name: str, is_header: IsHeader, quote: str) -> Sheet | None:
    text = as_text(data, name)

    def split(lines: Iterable[str], delimiter: str) -> Iterable[list[str]]:
        return csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)

    tops = {}
    for delimiter in _DELIMITERS:
        source = io.StringIO(text[: 1 << 18], newline="")
        if top := _top(split(source, delimiter), is_header):
            tops[delimiter] = top, source.tell()
    if not tops:
        return None
    delimiter = max(tops, key=lambda delimiter: len(tops[delimiter][0][-1]))
    top, start = tops[delimiter]

    uneven: dict[int, _Row] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[len(top) + row.number] = tuple(next(iter(split([row.text], delimiter))))
        return "skip"

    names = [str(place) for place in range(len(top[-1]))]
    even = pyarrow.csv.read_csv(
        io.BytesIO(f"{text[start:]}\n".encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            quote_char=quote,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    lines = np.delete(np.arange(len(even) + len(uneven)), [n - len(top) - 1 for n in uneven])
    lines += len(top) + 1
    cut = {}
    # A logger's last line, when it was downloaded in the middle of it, ends in part of a number.
    if len(uneven) == 1 and len(even) > 20 and max(uneven) > lines[-1]:
        cut = {uneven.popitem()[0]: "the line is cut off or garbled"}
    sheet = _sheet(top, even, lines, uneven)
    return sheet._replace(broken=sheet.broken | cut)


def _workbook(data: bytes, name: str, is_header: IsHeader, chosen: str | None) -> Sheet | None:
    """The first sheet with the header, beginning at the one that was open when it was saved."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    if chosen and chosen not in book.sheetnames:
        raise FissuraError(f"{name} has no sheet {chosen!r}. It has: {', '.join(book.sheetnames)}.")
    found = []
    for page in sorted(book.worksheets, key=lambda page: page is not book.active):
        values = page.iter_rows(values_only=True)
        rows = (tuple("" if cell is None else str(cell) for cell in row) for row in values)
        if chosen in (None, page.title) and (top := _top(rows, is_header)):
            found.append((page.title, top, rows))
    if not found:
        return None
    _, top, rows = found[0]
    sheet = _sheet(top, None, np.empty(0, int), dict(enumerate(rows, len(top) + 1)))
    return sheet._replace(other_sheets=[title for title, _, _ in found[1:]])


def _sheet(
    top: list[_Row], even: pa.Table | None, lines: np.ndarray, uneven: dict[int, _Row]
) -> Sheet:
    """`even` holds the rows on `lines`, which are as long as the header. The rest may not be."""
    *above, header = top
    width = len(header)
    advice = f"cells under a header of {width}. Put quotes round cells that hold the separator."
    broken = {
        n: f"{len(row)} {advice}" for n, row in uneven.items() if "".join(row[width:]).strip()
    }
    padded = {n: (*row, *[""] * width)[:width] for n, row in uneven.items() if n not in broken}
    columns = []
    for place in range(width):
        chunks = [] if even is None else even.column(place).chunks
        more = pa.array([row[place] for row in padded.values()], pa.string())
        columns.append(_trimmed(pa.chunked_array([*chunks, more])))
    blank, repeat = np.ones((2, len(lines) + len(padded)), bool)
    for cells, title in zip(columns, header, strict=True):
        blank &= blank.any() and pc.equal(cells, "").to_numpy()
        repeat &= repeat.any() and pc.equal(cells, title).to_numpy()
    lines, kept = np.append(lines, np.array(list(padded), int)), ~blank & ~repeat
    frame = pa.table(columns, _distinct(header)).filter(kept).to_pandas().astype("str")
    return Sheet(frame.set_axis(lines[kept]).sort_index(), above, broken, [])


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow's parser keeps the quotes of a cell that has a space before them."""
    if pc.any(pc.starts_with(cells, ' "')).as_py():
        cells = pc.replace_substring_regex(cells, r'^ "(.*)" *$', r"\1")
    return pc.utf8_trim_whitespace(cells)


def _distinct(header: _Row) -> list[str]:
    repeats = [header[:place].count(name) for place, name in enumerate(header)]
    return [f"{name} #{n + 1}" if n else name for name, n in zip(header, repeats, strict=True)]
