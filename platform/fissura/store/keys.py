"""Row look-ups by key. They work on row numbers, so that wide columns are never joined."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def numbered(rows: pa.Table, key: Sequence[str], name: str = "row") -> pa.Table:
    """The keys, each with the number of its row."""
    # Not NumPy's: a join's thread that let go of that while Python ended would abort the process.
    return rows.select(key).append_column(name, pa.arange(0, len(rows)))


def positions(rows: pa.Table, other: pa.Table, key: Sequence[str]) -> pa.ChunkedArray:
    """For each row, the number of the row of `other` (whose keys are unique) with its key."""
    if not len(other):
        return pa.chunked_array([pa.nulls(len(rows), pa.int64())])
    joined = numbered(rows, key).join(numbered(other, key, "match"), list(key))
    return joined.sort_by("row")["match"]


def firsts(rows: pa.Table, key: Sequence[str]) -> pa.Table:
    """The first row of each key, in the original order."""
    first = numbered(rows, key).group_by(list(key)).aggregate([("row", "min")])
    return rows if len(first) == len(rows) else rows.take(first["row_min"].sort())


def latest(rows: pa.Table, key: Sequence[str]) -> pa.Table:
    """The row with the highest revision of each key, newest first."""
    return firsts(rows.sort_by([("revision", "descending")]), key)


def unknown(rows: pa.Table, known: pa.Table, key: Sequence[str]) -> pa.Table:
    """The rows whose key `known` does not hold."""
    if not len(known):
        return rows
    return rows.filter(pc.is_null(positions(rows, firsts(known, key), key)))


def in_order(rows: pa.Table, key: Sequence[str]) -> pa.Table:
    """Sorted by key."""
    order = np.lexsort([_ranks(rows[name]) for name in reversed(key)])
    return rows if np.array_equal(order, np.arange(len(rows))) else rows.take(order)


def runs(rows: pa.Table, key: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows' numbers in the order of their keys, and beside each the first row with its key."""
    ranks = [_ranks(rows[name]) for name in key]
    order = np.lexsort(ranks[::-1])
    starts = np.arange(len(order)) == 0
    for ordered in (own[order] for own in ranks):
        starts[1:] |= ordered[1:] != ordered[:-1]
    return order, order if starts.all() else order[starts][np.cumsum(starts) - 1]


def _ranks(column: pa.ChunkedArray) -> NDArray[np.integer]:
    """Numbers that sort as the values do, and several times as fast as text."""
    if not (pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)):
        return np.asarray(column.cast(pa.int64()))
    coded = column.dictionary_encode().combine_chunks()
    ranks = np.asarray(
        pc.rank(coded.dictionary), np.int16 if len(coded.dictionary) < 2**15 else int
    )
    return ranks.take(np.asarray(coded.indices))


def among(column: str, values: Sequence[str] | pa.Array | pa.ChunkedArray) -> pc.Expression:
    """Arrow skips row groups by a range of values, but not by a set of them."""
    texts = pa.array(values, pa.string())
    return _spanning(column, texts) & pc.field(column).isin(texts)


def near(rows: pa.Table, key: Sequence[str]) -> pc.Expression:
    """A filter that keeps at least the stored rows with these keys, and skips most row groups."""
    where = pc.scalar(True)
    for column in key:
        is_text = pa.types.is_string(rows[column].type)
        where &= (
            among(column, pc.unique(rows[column])) if is_text else _spanning(column, rows[column])
        )
    return where


def _spanning(column: str, values: pa.Array | pa.ChunkedArray) -> pc.Expression:
    bounds = pc.min_max(values)
    return (pc.field(column) >= bounds["min"]) & (pc.field(column) <= bounds["max"])
