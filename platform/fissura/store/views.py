"""Tables as users see them: taps, photos and findings carry what is known of their file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from fissura.store import keys
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.parts import Part
from fissura.store.tables import FILE_KEY, FILES, FINDINGS, PHOTOS, SURVEYS, TAPS, Table

_OF_FILES = (TAPS, PHOTOS, FINDINGS, SURVEYS)


def describe(rows: pa.Table, files: pa.Table) -> pa.Table:
    """Add the columns of `files` that `rows` lacks. Rows of other files are left out."""
    match = keys.positions(rows, files, FILE_KEY)
    if match.null_count:
        rows, match = rows.filter(pc.is_valid(match)), match.drop_null()
    for name in FILES.columns:
        if name in files.column_names and name not in rows.column_names:
            rows = rows.append_column(name, files[name].take(match))
    return rows


def read_described(
    home: Home, table: Table, files: pa.Table, columns: Sequence[str] | None = None
) -> pa.Table:
    """The taps, photos or findings of `files`."""
    return describe(Snapshot(home, table).read(columns, keys.near(files, FILE_KEY)), files)


def count(home: Home, table: Table) -> int:
    """What was made from a withdrawn file is hidden with it."""
    snapshot = Snapshot(home, table)
    if table in _OF_FILES and (files := Snapshot(home, FILES)).shown is not None:
        return len(describe(snapshot.read(FILE_KEY), files.read(FILE_KEY)))
    return snapshot.count()


def batches(home: Home, table: Table) -> Iterator[pa.Table]:
    """A whole table, a piece at a time. The first piece is always there, even when empty."""
    snapshot = Snapshot(home, table)
    if table.repeats_keys:
        yield keys.in_order(snapshot.read(), table.key)
        return
    files = Snapshot(home, FILES).read() if table in _OF_FILES else None
    yield (
        table.schema.empty_table() if files is None else describe(table.schema.empty_table(), files)
    )
    for group in snapshot.row_groups():
        rows = group.to_table(table.schema, filter=snapshot.shown)
        yield rows if files is None else describe(rows, files)


def parts_holding(
    home: Home, table: Table, files: pa.Table, more: Sequence[str] = ()
) -> Iterator[tuple[Part, pa.Table]]:
    """The parts of a feature table that have rows of `files`, each with their keys and `more`."""
    if not len(files):
        return
    snapshot, found = Snapshot(home, table), defaultdict(list)
    scanner = snapshot.dataset.scanner([*FILE_KEY, *more], keys.among("sha256", files["sha256"]))
    for rows, fragment in scanner.scan_batches():
        if len(rows):
            found[PurePath(fragment.path).name].append(rows)
    for part in snapshot.parts:
        if part.name in found:
            rows = keys.firsts(pa.Table.from_batches(found[part.name]), FILE_KEY)
            if len(rows := describe(rows, files.select(FILE_KEY))):
                yield part, rows
