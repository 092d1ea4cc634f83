"""Tables as they stand at one moment, and the attempts that a write takes."""

import hashlib
import operator
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from fissura.errors import FissuraError
from fissura.store import keys, logs, merging
from fissura.store.home import Home
from fissura.store.parts import Part, open_parts
from fissura.store.tables import WITHDRAWALS, Table
from fissura.store.turns import Turn

_ATTEMPTS = 200
# A writer merges files itself only when `compact` has not been called in time.
_MERGE_AT, _WRITERS_MERGE_AT = 16, 32


class Snapshot:
    """A table as it stood when opened. A table that was never written is empty."""

    def __init__(self, home: Home, table: Table) -> None:
        self.home = home
        self.table = table
        folder = home.tables / table.name
        self._log = logs.Log.latest(folder)
        if not self._log and home.watched and logs.was_open(folder):
            raise FissuraError(f"The table in {folder} has gone missing.")
        self.version = self._log.version if self._log else -1
        self.parts: Sequence[Part] = self._log.parts if self._log else ()

    @cached_property
    def dataset(self) -> ds.Dataset:
        """Every stored row, corrected ones included."""
        return open_parts(self.home, self.table, self.parts)

    @cached_property
    def shown(self) -> pc.Expression | None:
        """A filter that hides the rows of withdrawn imports, if there are any."""
        if "import_id" not in self.table.columns or "import_id" in self.table.key:
            return None
        withdrawn = withdrawn_ids(self.home) if self.parts else []
        return ~keys.among("import_id", withdrawn) if withdrawn else None

    def read(
        self,
        columns: Sequence[str] | None = None,
        where: pc.Expression | None = None,
        *,
        within: pc.Expression | None = None,
    ) -> pa.Table:
        """The latest row of each key. `within` may name only key columns, and reads less."""
        if not self.parts:
            return self.table.schema.empty_table().select(columns or self.table.schema.names)
        if not self.table.repeats_keys:
            return self.dataset.to_table(columns and list(columns), _all(where, within, self.shown))
        # Filtering by `where` first could bring back a row that a correction has replaced.
        needed = {*(columns or self.table.schema.names), *self.table.key, "revision", "status"}
        names = [
            field.name
            for field in self.table.schema
            if field.name in needed or (where is not None and field.type != pa.binary())
        ]
        rows = keys.latest(self.dataset.to_table(names, _all(within, self.shown)), self.table.key)
        if self.table.kind == "derived":
            rows = rows.filter(pc.field("status").is_valid())
        rows = rows if where is None else rows.filter(where)
        return rows.select(columns or rows.column_names)

    def row_groups(self, where: pc.Expression | None = None) -> Iterator[ds.Fragment]:
        """Those that may hold such rows. Each is small enough to read at once."""
        for file in self.dataset.get_fragments(where) if self.parts else ():
            yield from file.split_by_row_group(where, self.table.schema)

    def count(self) -> int:
        if self.table.repeats_keys:
            return len(self.read(self.table.key))
        if self.shown is not None:
            return int(self.dataset.count_rows(self.shown))
        return sum(part.rows for part in self.parts)

    def mark(self, name: str) -> int | None:
        """A number that was committed together with rows, such as a Kafka offset."""
        return self._log.mark(name) if self._log else None

    def is_latest(self) -> bool:
        return self._log is not None and self._log.is_latest()

    def commit(
        self,
        parts: Sequence[Part],
        marks: Mapping[str, int] | None = None,
        replacing: Sequence[Part] = (),
    ) -> bool:
        """Add `parts` and set `marks` atomically. False if another writer committed first."""
        if not parts and not marks:
            return True
        assert self._log, "commit only from attempts()"
        return self._log.commit(parts, marks or {}, replacing)


def identity(home: Home, table: Table) -> str:
    """Of the table in this home. A copy elsewhere has another."""
    log = next(attempts(home, table))._log
    assert log
    return hashlib.sha256(f"{home.path} {log.table_id}".encode()).hexdigest()[:12]


def withdrawn_ids(home: Home) -> list[str]:
    return list(Snapshot(home, WITHDRAWALS).read(["import_id"])["import_id"].to_pylist())


def _all(*filters: pc.Expression | None) -> pc.Expression | None:
    given = [where for where in filters if where is not None]
    return reduce(operator.and_, given) if given else None


def attempts(home: Home, table: Table) -> Iterator[Snapshot]:
    """Fresh snapshots to write from. Leave the loop when a commit succeeds."""
    if Snapshot(home, table).version < 0:
        home.create()
        logs.create(home.tables / table.name, table.schema)
    compact(home, table, _WRITERS_MERGE_AT)
    yield from _in_turn(home, table)


def compact(home: Home, table: Table, least: int = _MERGE_AT) -> None:
    """Merge some of the table's files, if there are too many. Other writers go on meanwhile."""
    parts = Snapshot(home, table).parts
    if chosen := merging.crowded(table, parts, least):
        part = merging.merged(home, table, chosen, every=len(chosen) == len(parts))
        for snapshot in _in_turn(home, table):
            overtaken = not {*chosen} <= {*snapshot.parts}
            if overtaken or snapshot.commit([part], replacing=chosen):
                break
        merging.sweep(home, table)


def _in_turn(home: Home, table: Table) -> Iterator[Snapshot]:
    turn = Turn(home.tables / table.name)
    try:
        for _ in range(_ATTEMPTS):
            turn.wait()
            started = time.monotonic()
            yield Snapshot(home, table)
            turn.take(0.2 + 3 * (time.monotonic() - started))
    finally:
        turn.end()
    raise FissuraError(f"Could not write the {table.name} table: other writers kept it busy.")
