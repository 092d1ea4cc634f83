"""The Parquet files that a table is made of."""

import json
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from fissura.store import places
from fissura.store.home import Home
from fissura.store.tables import COUNT, NUMBER, TEXT, TIME, Table

_GROUP_ROWS, _GROUP_BYTES = 32_000, 8 << 20
_PARQUET = ds.ParquetFileFormat()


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
    places.make_folder(home.tables / table.name)
    file = home.tables / table.name / f"{uuid.uuid4().hex}.parquet"
    filesystem, path = places.for_arrow(file)
    try:
        with filesystem.open_output_stream(path) as stream:
            count, revision, latest = _write(stream, table, rows)
            size = stream.tell()
        places.sync(file)
    except BaseException:
        with suppress(OSError):  # On a full disk, it would take the last of the room.
            file.unlink()
        raise
    return Part(file.name, size, count, revision, latest)


def _write(
    stream: pa.NativeFile, table: Table, rows: pa.Table | Iterable[pa.Table]
) -> tuple[int, int | None, datetime | None]:
    """Returns the count, and the bounds of the revisions and of the times."""
    schema, count, revisions, times = table.schema, 0, [], []
    with pq.ParquetWriter(
        stream,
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
    latest = max(times) + timedelta(milliseconds=1) if times else None  # Delta cuts it to those.
    return count, max(revisions, default=None), latest


def open_parts(home: Home, table: Table, parts: Sequence[Part]) -> ds.Dataset:
    filesystem, folder = places.for_arrow(home.tables / table.name)
    fragments = [
        _PARQUET.make_fragment(
            f"{folder}/{part.name}", filesystem, part.bounds, file_size=part.size
        )
        for part in parts
    ]
    return ds.FileSystemDataset(fragments, table.schema, _PARQUET, filesystem)
