"""A table's rows as frames of text cells, so many at a time that any file fits in memory."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

CELL = pa.large_string()  # As pandas keeps text, so that nothing is copied.
_HEADER_WITHIN_LINES = 100
_PADDING = " \t\r\n\v\f\0\x1a"  # Loggers and old programs pad with the last two.
_INVISIBLE = str.maketrans("\u00a0\u2009\u202f\u3000", "    ", "\u200b\ufeff")

Row = tuple[str, ...]
IsHeader = Callable[[Row], bool]


class Piece(NamedTuple):
    """`cells` is indexed by line. `broken` says of each line that is not among them why not."""

    cells: pd.DataFrame
    broken: dict[int, str]


class Sheet(NamedTuple):
    """`top` has the rows down to the header. Each call of `pieces` reads those under it anew."""

    name: str
    top: list[Row]
    pieces: Callable[[], Iterator[Piece]]
    other_sheets: list[str]

    @property
    def header(self) -> list[str]:
        return _distinct(self.top[-1])

    def whole(self) -> Piece:
        cells, broken = zip(*self.pieces(), strict=True)
        return Piece(pd.concat(cells), {n: why for own in broken for n, why in own.items()})


def top_of(rows: Iterable[Iterable[str]], is_header: IsHeader) -> list[Row]:
    """The rows down to the header, or none."""
    top = []
    for row in itertools.islice(rows, _HEADER_WITHIN_LINES):
        top.append(tuple(_cleaned(cell).strip(_PADDING) for cell in row))
        if is_header(top[-1]):
            return top
    return []


def piece_of(
    header: Row, even: list[pa.ChunkedArray], lines: NDArray[np.int64], uneven: dict[int, Row]
) -> Piece:
    """`even` has the columns of the rows on `lines`, which are all as long. The rest may not be.

    Empty rows and repeats of the header are left out.
    """
    width = len(header)
    advice = f"cells under a header of {width}. Put quotes round cells that hold the separator."
    too_long = np.zeros(len(lines), bool)
    for cells in even[width:]:
        too_long |= pc.not_equal(_trimmed(cells), "").to_numpy()
    lengths = dict.fromkeys(lines[too_long].tolist(), len(even))
    lengths |= {n: len(row) for n, row in uneven.items() if "".join(row[width:]).strip()}
    padded = {n: (*row, *[""] * width)[:width] for n, row in uneven.items() if n not in lengths}
    columns = []
    for place in range(width):
        own = even[place].chunks if even[place:] else [pa.repeat(pa.scalar("", CELL), len(lines))]
        more = [pa.array([row[place] for row in padded.values()], CELL)] if padded else []
        columns.append(_trimmed(pa.chunked_array([*own, *more], CELL)))
    blank, repeat = np.ones((2, len(lines) + len(padded)), bool)
    for cells, title in zip(columns, header, strict=True):
        blank &= blank.any() and pc.equal(cells, "").to_numpy()
        repeat &= repeat.any() and pc.equal(cells, title).to_numpy()
    kept = ~blank & ~repeat & ~np.append(too_long, np.zeros(len(padded), bool))
    table = pa.table(columns, _distinct(header))
    frame = (table if kept.all() else table.filter(kept)).to_pandas(use_threads=False)
    frame = frame.astype("str").set_axis(np.append(lines, np.array(list(padded), int))[kept])
    return Piece(frame.sort_index(), {n: f"{lengths[n]} {advice}" for n in sorted(lengths)})


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    # As signed bytes, spaces and all that is not ASCII are at or below the plain space.
    letters = (np.frombuffer(chunk.buffers()[2], np.int8) for chunk in cells.chunks)
    lowest = min((own.min(initial=127) for own in letters), default=127)
    if lowest > ord(" "):
        return cells
    if lowest < 0:
        coded = cells.combine_chunks().dictionary_encode()
        distinct = pa.array(map(_cleaned, coded.dictionary.to_pylist()), CELL)
        cells = pa.chunked_array([distinct.take(coded.indices)])
    # Arrow's parser keeps the quotes of a cell that has a space before them.
    if pc.any(pc.starts_with(cells, ' "')).as_py():
        cells = pc.replace_substring_regex(cells, r'^ "(.*)" *$', r"\1")
    return pc.ascii_trim(cells, _PADDING)


def _cleaned(cell: str) -> str:
    """One spelling for text that looks the same, from a Mac or pasted from a web page."""
    return unicodedata.normalize("NFC", cell).translate(_INVISIBLE)


def _distinct(header: Row) -> list[str]:
    repeats = [header[:place].count(name) for place, name in enumerate(header)]
    return [f"{name} #{n + 1}" if n else name for name, n in zip(header, repeats, strict=True)]
