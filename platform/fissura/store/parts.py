"""The Parquet files that a table is made of."""

import json
import os
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow.fs import LocalFileSystem

from fissura.store.home import Home
from fissura.store.tables import COUNT, NUMBER, TEXT, TIME, Table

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

    @cached_property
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


def write_part(home: Home, table: Table, rows: pa.Table | Iterable[pa.Table]) -> Part:
    """From a table, or from pieces that need not all fit in memory."""
    path = home.tables / table.name / f"{uuid.uuid4().hex}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    schema, count, revisions, times = table.schema, 0, [], []
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=[field.name for field in schema if field.type in (TEXT, NUMBER, COUNT)],
        column_encoding={f.name: "DELTA_BINARY_PACKED" for f in schema if f.type == TIME},
        write_statistics=[*table.key, "revision"],
    ) as writer:
        for piece in filter(len, [rows] if isinstance(rows, pa.Table) else rows):
            # Delta does not check the files that a commit adds, so the schema is enforced here.
            piece = piece.select(schema.names).cast(schema)
            group_rows = 1 + len(piece) * _GROUP_BYTES // max(piece.nbytes, 1)
            writer.write_table(piece, min(_GROUP_ROWS, group_rows))
            count += len(piece)
            revisions += [pc.max(piece["revision"]).as_py()] if "revision" in schema.names else []
            times += [pc.max(piece["time"]).as_py()] if "time" in table.key else []
    sync(path)
    latest = max(times) + timedelta(milliseconds=1) if times else None  # Delta cuts it to those.
    return Part(path.name, path.stat().st_size, count, max(revisions, default=None), latest)


def open_parts(home: Home, table: Table, parts: Sequence[Part]) -> ds.Dataset:
    folder = home.tables / table.name
    return ds.FileSystemDataset.from_paths(
        [str(folder / part.name) for part in parts],
        table.schema,
        ds.ParquetFileFormat(),
        LocalFileSystem(),
        [part.bounds for part in parts],
    )


def sync(path: Path) -> None:
    """Without this, a power cut could leave a commit whose files are empty."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
