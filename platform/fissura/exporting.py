"""Any table as a plain file that other programs read."""

import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypedDict

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from fissura.ahead import ahead
from fissura.cracks import queries, series_table
from fissura.errors import FissuraError
from fissura.store import views
from fissura.store.home import Home, HomeLike
from fissura.store.tables import ASSESSMENTS, COUNT, FLAG, TABLES, TEXT, TIME

# These are folded from the readings when they are asked for.
_DERIVED = {"series": series_table.daily_series, "alarms": series_table.alarms}
_XLSX_ROWS = 1_048_575
_NULLABLE = {FLAG: pd.BooleanDtype(), COUNT: pd.Int64Dtype()}


class Exported(TypedDict):
    rows: int


def export(table: str, file: str | os.PathLike[str], *, home: HomeLike = None) -> Exported:
    """Write `table` to a `.parquet`, `.csv`, `.xlsx` or `.geojson` file."""
    if table not in (names := [*TABLES, *_DERIVED]):
        raise FissuraError(f"There is no table {table!r}. Choose from: {', '.join(names)}.")
    return {"rows": write_table(shown(Home.at(home), table), Path(file))}


def write_table(pieces: Iterator[pa.Table], path: Path) -> int:
    """In the format that the name ends in. Returns the count of rows."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise FissuraError(f"{path}: the name must end in one of {', '.join(_WRITERS)}.")
    count = 0

    def counted() -> Iterator[pa.Table]:
        nonlocal count
        for piece in pieces:
            count += len(piece)
            yield piece

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")  # A failure must not destroy an older export.
    try:
        write(counted(), partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return count


def as_file(pieces: Iterator[pa.Table], suffix: str) -> bytes:
    """The content of such a file, for a download."""
    with tempfile.TemporaryDirectory() as folder:
        write_table(pieces, path := Path(folder, f"table{suffix}"))
        return path.read_bytes()


def shown(home: Home, table: str) -> Iterator[pa.Table]:
    if table == ASSESSMENTS.name:  # As of now, so that a silent gauge does not pass for stable.
        return iter([pa.Table.from_pylist(queries.assessments(home), ASSESSMENTS.schema)])
    if table in _DERIVED:
        return _DERIVED[table](queries.histories(home))
    return views.batches(home, TABLES[table])


def _parquet(pieces: Iterator[pa.Table], path: Path) -> None:
    first = next(pieces)
    # Without pandas' description of the columns, fastparquet drops the zone of times.
    frame = first.slice(0, 0).to_pandas(types_mapper=_NULLABLE.get)
    schema = pa.Table.from_pandas(frame, first.schema, preserve_index=False).schema
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for piece in itertools.chain([first], ahead(pieces)):
            if len(piece):
                writer.write_table(piece)


def _plain(rows: pa.Table) -> pa.Table:
    """The columns that fit in a cell, with times as ISO 8601."""
    return pa.table(
        {
            name: _iso(column) if column.type == TIME else column
            for name, column in zip(rows.column_names, rows.columns, strict=True)
            if not (pa.types.is_binary(column.type) or pa.types.is_nested(column.type))
        }
    )


def _iso(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """`strftime` takes ten times as long."""
    spaced = times.cast(pa.timestamp(TIME.unit)).cast(TEXT)
    return pc.binary_join_element_wise(pc.binary_replace_slice(spaced, 10, 11, "T"), "Z", "")


def _csv(pieces: Iterator[pa.Table], path: Path) -> None:
    with path.open("wb") as out:
        for number, piece in enumerate(ahead(map(_as_text, pieces))):
            pyarrow.csv.write_csv(piece, out, pyarrow.csv.WriteOptions(include_header=number == 0))


def _as_text(rows: pa.Table) -> pa.Table:
    columns = _plain(rows)
    for number, name in enumerate(columns.column_names):
        if rows[name].type == TEXT:
            columns = columns.set_column(number, name, _inert(rows[name]))
    return columns


def _inert(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spreadsheets run a cell that starts with one of these as a formula."""
    formula = r"^([=+\-@\t\r])"
    if not pc.any(pc.match_substring_regex(pc.unique(texts), formula)).as_py():
        return texts
    return pc.replace_substring_regex(texts, formula, r"'\1")


def _xlsx(pieces: Iterator[pa.Table], path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        line = 0
        for number, piece in enumerate(map(_plain, pieces)):
            if number == 0:
                sheet.write_row(0, 0, piece.column_names)
            if line + len(piece) > _XLSX_ROWS:
                raise FissuraError(f"A sheet holds {_XLSX_ROWS:,} rows. Export to .csv instead.")
            for row in piece.to_pylist():
                line += 1
                for column, value in enumerate(row.values()):
                    write = sheet.write_string if isinstance(value, str) else sheet.write
                    write(line, column, value)


def _geojson(pieces: Iterator[pa.Table], path: Path) -> None:
    features = []
    for piece in map(_plain, pieces):
        if "latitude" not in piece.column_names:
            raise FissuraError("Only the structures table has places to put in GeoJSON.")
        for row in piece.to_pylist():
            place = [row["longitude"], row["latitude"]]
            point = None if None in place else {"type": "Point", "coordinates": place}
            features.append({"type": "Feature", "geometry": point, "properties": row})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


_WRITERS: dict[str, Callable[[Iterator[pa.Table], Path], None]] = {
    ".parquet": _parquet,
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".geojson": _geojson,
}
