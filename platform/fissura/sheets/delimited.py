"""Tables saved as text, with any of the usual separators."""

import csv
import io
import itertools
import statistics
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fissura.errors import FissuraError
from fissura.sheets.files import Source
from fissura.sheets.pieces import CELL, IsHeader, Piece, Row, Sheet, piece_of, top_of
from fissura.sheets.text import encoding_of

PIECE_LETTERS = 6 << 20
_LONGEST_LINE = 1 << 20
_DELIMITERS = ",;\t|"


class _Dialect(NamedTuple):
    delimiter: str
    quote: str

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote, skipinitialspace=True
        )


class _Parsed(NamedTuple):
    """Rows are numbered from 0. `unclosed` is the text of a last row that ends within quotes."""

    even: pa.Table
    uneven: dict[int, Row]
    unclosed: str | None

    @property
    def rows(self) -> int:
        return len(self.even) + len(self.uneven)


def open_text(source: Source, is_header: IsHeader, quote: str) -> Sheet | None:
    with source.open() as file:
        encoding = encoding_of(file, source.name)
    with io.TextIOWrapper(source.open(), encoding, newline="") as text:
        head = text.read(_LONGEST_LINE)
    found = []
    for dialect in (_Dialect(delimiter, quote) for delimiter in _DELIMITERS):
        lines = io.StringIO(head, newline="")
        if top := top_of(dialect.split(lines), is_header):
            found.append((top, dialect, lines.tell()))
    if not found:
        return None
    top, dialect, start = max(found, key=lambda one: len(one[0][-1]))
    return Sheet(source.name, top, partial(_pieces, source, encoding, start, dialect, top), [])


def _pieces(
    source: Source, encoding: str, start: int, dialect: _Dialect, top: list[Row]
) -> Iterator[Piece]:
    line, uneven_before = len(top) + 1, 0
    with io.TextIOWrapper(source.open(), encoding, newline="") as text:
        text.read(start)
        blocks = _blocks(text, source.name)
        block: str | None = next(blocks, "\n")
        while block:
            parsed, following = _parsed(block, dialect), next(blocks, None)
            while parsed.unclosed is not None and following:  # A cell may hold a line break.
                block, rows, following = block + following, parsed.rows, next(blocks, None)
                if (parsed := _parsed(block, dialect)).rows == rows:
                    break
            last = parsed.rows - 1
            if parsed.unclosed is not None and (following or parsed.unclosed.splitlines()[1:]):
                raise FissuraError(f"{source.name}, line {line + last}: a quote is never closed.")
            lines = line + np.delete(np.arange(parsed.rows), list(parsed.uneven))
            # A logger's last line, when it was downloaded in the middle, ends in part of a number.
            alone = [*parsed.uneven] == [last] and not (uneven_before or following)
            is_cut = alone and line + last - len(top) > 20
            uneven = {} if is_cut else {line + n: row for n, row in parsed.uneven.items()}
            piece = piece_of(top[-1], parsed.even.columns, lines, uneven)
            piece.broken.update({line + last: "the line is cut off or garbled"} if is_cut else {})
            yield piece
            line, uneven_before, block = line + parsed.rows, uneven_before + len(uneven), following


def _blocks(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    """Whole lines."""
    while block := text.read(PIECE_LETTERS):
        if len(rest := text.readline(_LONGEST_LINE)) == _LONGEST_LINE:
            raise FissuraError(f"{name}: not a table: a line has over a million letters.")
        yield block + (rest if rest.endswith(("\n", "\r")) else f"{rest}\n")


def _parsed(block: str, dialect: _Dialect) -> _Parsed:
    uneven: dict[int, Row] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = tuple(next(dialect.split([row.text[: csv.field_size_limit()]])))
        return "skip"

    # Some programs end each row with a separator that the header lacks, or the other way round.
    first = dialect.split(io.StringIO(block[: csv.field_size_limit()], newline=""))
    width = statistics.mode([len(row) for row in itertools.islice(first, 50) if row] or [1])
    names = [str(place) for place in range(width)]
    # An added row of this mark is lost in the last cell, if that ends within quotes.
    data = f"{block}\0{dialect.delimiter * (width - 1)}\n".encode()
    even = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=dialect.quote,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, CELL), check_utf8=False),
    )
    last = uneven.get(len(even) + len(uneven) - 1) or tuple(c[-1].as_py() for c in even.columns)
    if last[0] == "\0":
        return _Parsed(even[:-1], uneven, None)
    return _Parsed(even, uneven, "".join(last).rpartition("\0")[0].strip() or "".join(last))
