"""What a table is: its columns, and the key that identifies a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

Row = dict[str, Any]

TEXT = pa.string()
NUMBER = pa.float64()
COUNT = pa.int64()
FLAG = pa.bool_()
TIME = pa.timestamp("us", "UTC")

# `revision` is the Delta version that added the row. It orders corrections without trusting clocks.
STAMP = {"revision": COUNT, "recorded_at": TIME, "recorded_by": TEXT}


@dataclass(frozen=True, eq=False)
class Table:
    """One Delta table.

    `kind` says what a second row with the same key means. There is none in `features` or `once`
    tables. In a `corrected` table it is a correction, and both stay. In a `derived` table it
    replaces the first, or removes it if it has no `status`.
    """

    name: str
    kind: Literal["features", "once", "corrected", "derived"]
    key: tuple[str, ...]
    columns: Mapping[str, pa.DataType]

    @property
    def schema(self) -> pa.Schema:
        # Workers write feature files before the commit, and with it the revision, is known.
        return pa.schema({**self.columns, **({} if self.kind == "features" else STAMP)})

    @property
    def repeats_keys(self) -> bool:
        return self.kind in ("corrected", "derived")

    def rows(self, rows: Sequence[Row]) -> pa.Table:
        return pa.Table.from_pylist(list(rows), pa.schema(self.columns))
