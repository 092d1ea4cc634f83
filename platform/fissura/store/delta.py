"""Delta Lake: the only module that opens a table or commits to one."""

import json
import operator
import random
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, reduce

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties, Transaction
from deltalake.exceptions import CommitFailedError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction
from pyarrow.fs import LocalFileSystem

from fissura.errors import FissuraError
from fissura.store import keys
from fissura.store.home import Home
from fissura.store.tables import TEXT, TIME, WITHDRAWALS, Table

_CONFIGURATION = {
    "delta.checkpointInterval": "20",
    "delta.logRetentionDuration": "interval 1 hours",
    # Longer than any job that reads from a list of files.
    "delta.deletedFileRetentionDuration": "interval 12 hours",
}
_PART_FIELDS = "path", "size_bytes", "num_records", "max.revision", "max.time"
_ATTEMPTS = 200
_SMALL_BYTES = 512 << 10
_MOST_SMALL_PARTS, _MOST_DERIVED_PARTS = 32, 12
_GROUP_ROWS, _GROUP_BYTES = 32_000, 8 << 20


@dataclass(frozen=True)
class Part:
    """A Parquet file in a table's folder. It belongs to the table once a commit adds it.

    No row of it has a higher revision, or a later time in its key. So it need not be opened to
    look for what is new.
    """

    name: str
    size: int
    rows: int
    revision: int | None = None
    latest: datetime | None = None

    @property
    def bounds(self) -> pc.Expression:
        known = pc.scalar(True)
        if self.revision is not None:
            known &= pc.field("revision") <= self.revision
        if self.latest is not None:
            known &= pc.field("time") <= pa.scalar(self.latest, TIME)
        return known

    @property
    def statistics(self) -> str:
        latest = self.latest and self.latest.isoformat(timespec="milliseconds")
        highest = {k: v for k, v in {"revision": self.revision, "time": latest}.items() if v}
        return json.dumps({"numRecords": self.rows, "maxValues": highest})


def write_part(home: Home, table: Table, rows: pa.Table) -> Part:
    path = home.tables / table.name / f"{uuid.uuid4().hex}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Delta does not check the files that a commit adds, so the schema is enforced here.
    rows = rows.select(table.schema.names).cast(table.schema)
    pq.write_table(
        rows,
        path,
        compression="zstd",
        row_group_size=min(_GROUP_ROWS, 1 + len(rows) * _GROUP_BYTES // max(rows.nbytes, 1)),
        use_dictionary=[field.name for field in rows.schema if field.type == TEXT],
        write_statistics=[*table.key, "revision"],
    )
    revision = pc.max(rows["revision"]).as_py() if "revision" in rows.column_names else None
    latest = pc.max(rows["time"]).as_py() if "time" in table.key else None
    latest = latest and latest + timedelta(milliseconds=1)  # Delta cuts it to milliseconds.
    return Part(path.name, path.stat().st_size, len(rows), revision, latest)


def open_parts(home: Home, table: Table, parts: Sequence[Part]) -> ds.Dataset:
    folder = home.tables / table.name
    return ds.FileSystemDataset.from_paths(
        [str(folder / part.name) for part in parts],
        table.schema,
        ds.ParquetFileFormat(),
        LocalFileSystem(),
        [part.bounds for part in parts],
    )


class Snapshot:
    """A table as it stood when opened. A table that was never written is empty."""

    def __init__(self, home: Home, table: Table) -> None:
        self.home = home
        self.table = table
        self.version = -1
        self.parts: list[Part] = []
        self._delta: DeltaTable | None = None
        folder = home.tables / table.name
        if (folder / "_delta_log").exists():
            with suppress(TableNotFoundError):
                self._delta = DeltaTable(folder.as_uri())
        if self._delta is not None:
            self.version = self._delta.version()
            added = pa.table(self._delta.get_add_actions(flatten=True)).to_pylist()
            self.parts = [Part(*map(action.get, _PART_FIELDS)) for action in added]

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
        rows = self.dataset.to_table(filter=_all(within, self.shown))
        rows = keys.firsts(rows.sort_by([("revision", "descending")]), self.table.key)
        if self.table.kind == "derived":
            rows = rows.filter(pc.field("status").is_valid())
        rows = rows if where is None else rows.filter(where)
        return rows.select(columns or rows.column_names)

    def count(self) -> int:
        if self.table.repeats_keys:
            return len(self.read(self.table.key))
        if self.shown is not None:
            return int(self.dataset.count_rows(self.shown))
        return sum(part.rows for part in self.parts)

    def mark(self, name: str) -> int | None:
        """A number that was committed together with rows, such as a Kafka offset."""
        return None if self._delta is None else self._delta.transaction_version(name)

    def commit(
        self,
        parts: Sequence[Part],
        marks: Mapping[str, int] | None = None,
        replacing: Sequence[Part] = (),
    ) -> bool:
        """Add `parts` and set `marks` atomically. False if another writer committed first."""
        if not parts and not marks:
            return True
        assert self._delta is not None, "commit only from attempts()"
        now_ms = int(time.time() * 1000)
        actions: list[AddAction | RemoveAction] = [
            AddAction(p.name, p.size, {}, now_ms, not replacing, p.statistics) for p in parts
        ]
        actions += [RemoveAction(p.name, False, now_ms, p.size, {}) for p in replacing]
        # Delta lets plain appends pass each other. A mark that every writer moves makes them
        # conflict, so what a writer checked on this snapshot still holds when it commits.
        marks = {**(marks or {}), "fissura": self.version + 1}
        try:
            self._delta.create_write_transaction(
                actions,
                "append",
                self._delta.schema(),
                commit_properties=CommitProperties(
                    app_transactions=[Transaction(name, value) for name, value in marks.items()]
                ),
                post_commithook_properties=PostCommitHookProperties(cleanup_expired_logs=False),
            )
        except CommitFailedError:
            return False
        return True

    def merge_small_parts(self) -> bool:
        """Rewrite the files that many small commits leave as one. False if there are too few."""
        # Most rows of a derived table have been replaced, and every read goes through all of them.
        derived = self.table.kind == "derived"
        small = [part for part in self.parts if derived or part.size < _SMALL_BYTES]
        if self._delta is None or len(small) < (
            _MOST_DERIVED_PARTS if derived else _MOST_SMALL_PARTS
        ):
            return False
        rows = self.read() if derived else open_parts(self.home, self.table, small).to_table()
        rows = keys.in_order(rows, self.table.key)
        if self.commit([write_part(self.home, self.table, rows)], replacing=small):
            self._delta.vacuum(dry_run=False)
            self._delta.cleanup_metadata()
        return True


def withdrawn_ids(home: Home) -> list[str]:
    return list(Snapshot(home, WITHDRAWALS).read(["import_id"])["import_id"].to_pylist())


def _all(*filters: pc.Expression | None) -> pc.Expression | None:
    given = [where for where in filters if where is not None]
    return reduce(operator.and_, given) if given else None


def attempts(home: Home, table: Table) -> Iterator[Snapshot]:
    """Fresh snapshots to write from. Leave the loop when a commit succeeds."""
    for attempt in range(_ATTEMPTS):
        snapshot = Snapshot(home, table)
        if snapshot.version < 0:
            _create(home, table)
        elif not snapshot.merge_small_parts():
            yield snapshot
            time.sleep(random.uniform(0, 0.01 * min(attempt + 1, 20)))
    raise FissuraError(f"Could not write the {table.name} table: other writers kept it busy.")


def _create(home: Home, table: Table) -> None:
    home.create()
    folder = home.tables / table.name
    folder.mkdir(exist_ok=True)
    with suppress(CommitFailedError):  # Another writer created it at the same moment.
        DeltaTable.create(
            folder.as_uri(),
            table.schema,
            mode="ignore",
            configuration=_CONFIGURATION,
            commit_properties=CommitProperties(max_commit_retries=0),
        )
