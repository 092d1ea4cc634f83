"""Rewriting the many files that commits leave as few, and deleting those that are left over."""

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from fissura.store import keys, places
from fissura.store.home import Home
from fissura.store.logs import Log
from fissura.store.parts import Part, open_parts, write_part
from fissura.store.tables import Table

# Files are merged with others of their size, so a row is rewritten a few times in its life.
# Sizes are as in memory. A feature table's files are also its units of work, and stay small.
_TIERS_BYTES, _FEATURE_TIERS_BYTES = (1 << 20, 16 << 20, 128 << 20), (512 << 10,)
_MOST_MERGED_BYTES, _SLICE_BYTES = 512 << 20, 8 << 20
_ROW_BYTES, _SAMPLES = 64, 100
# With a `fragment_readahead` of 0, a scan never ends.
_SPARINGLY = {"use_threads": False, "batch_readahead": 1, "fragment_readahead": 1}
_MOST_DERIVED_PARTS = 12
# Longer than any job that reads from a list of files.
_UNUSED_S = 6 * 3600


def crowded(table: Table, parts: Sequence[Part], least: int) -> list[Part]:
    """The parts to merge next, if some size has `least` of them."""
    if table.kind == "derived":
        return _crowded_derived(parts)
    lower = 0
    for upper in _FEATURE_TIERS_BYTES if table.kind == "features" else _TIERS_BYTES:
        tier = [part for part in parts if lower <= _bytes(part) < upper]
        if len(tier) >= least:
            tier.sort(key=lambda part: part.revision or 0)
            totals = accumulate(map(_bytes, tier))
            return [p for p, total in zip(tier, totals, strict=True) if total <= _MOST_MERGED_BYTES]
        lower = upper
    return []


def _crowded_derived(parts: Sequence[Part]) -> list[Part]:
    """Most of its rows have been replaced, and each read goes through all. Large files wait."""
    if len(parts) < _MOST_DERIVED_PARTS:
        return []
    chosen = sorted(parts, key=_bytes)
    while len(chosen) > 2 and _bytes(chosen[-1]) > max(sum(map(_bytes, chosen[:-1])), 1 << 20):
        chosen.pop()
    return chosen


def merged(home: Home, table: Table, parts: Sequence[Part], every: bool) -> Part:
    """`every` says that no other part holds a row that one of these replaces."""
    dataset = open_parts(home, table, parts)

    def slices() -> Iterator[pa.Table]:
        for where in _ranges(dataset, table.key[0], parts):
            rows = dataset.to_table(filter=where, **_SPARINGLY)
            if table.kind == "derived":
                rows = keys.latest(rows, table.key)
                rows = rows.filter(pc.field("status").is_valid()) if every else rows
            yield keys.in_order(rows, table.key)

    return write_part(home, table, slices())


def _ranges(dataset: ds.Dataset, column: str, parts: Sequence[Part]) -> list[pc.Expression]:
    """Rising ranges of a column that hold each row once, and about a slice of rows each."""
    some = dataset.head(_SAMPLES, batch_size=_SAMPLES, **_SPARINGLY)
    count = sum(part.rows for part in parts)
    size = max(some.nbytes * count // max(len(some), 1), sum(map(_bytes, parts)), 1)
    slice_rows = 1 + _SLICE_BYTES * count // size
    step = 1 + slice_rows // _SAMPLES
    batches = dataset.to_batches([column], **_SPARINGLY)
    samples = sorted(value for batch in batches for value in batch[0][::step].to_pylist())
    cuts = list(dict.fromkeys(samples[:: slice_rows // step]))[1:]
    starts = [pc.scalar(True), *(pc.field(column) >= cut for cut in cuts)]
    ends = [*(pc.field(column) < cut for cut in cuts), pc.scalar(True)]
    return [start & end for start, end in zip(starts, ends, strict=True)]


def sweep(home: Home, table: Table) -> None:
    """Delete the files that were unused at the last sweep too, whether replaced or never added."""
    folder = home.tables / table.name
    listed = folder / "_unused"
    if time.time() - (places.changed_ns(listed) or 0) / 1e9 < _UNUSED_S:
        return
    present = {name for name in places.names(folder) if name.endswith(".parquet")}
    if log := Log.latest(folder):
        unused = present - {part.name for part in log.parts}
        before = set((places.get(listed) or b"").decode().split())
        places.put(listed, "\n".join(unused - before).encode())
        for name in unused & before:
            (folder / name).unlink(missing_ok=True)


def _bytes(part: Part) -> int:
    return max(part.size, part.rows * _ROW_BYTES)
