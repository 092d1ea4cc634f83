"""Single values of a column that is too large to read whole."""

from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from fissura.store.delta import Snapshot

_GROUPS_KEPT = 4


class Cells:
    """By key, in a table whose keys do not repeat.

    Hashes lie in no order, so a filter on one would read every row group. This reads one.
    """

    def __init__(self, snapshot: Snapshot, column: str) -> None:
        self._snapshot = snapshot

        @lru_cache(_GROUPS_KEPT)
        def read(group: int) -> pa.ChunkedArray:
            return self._groups[group].to_table(columns=[column])[column]

        self._read = read

    def __getitem__(self, key: tuple[object, ...]) -> Any:
        group, row = self._places[key]
        return self._read(group)[row].as_py()

    @cached_property
    def _groups(self) -> list[ds.Fragment]:
        return list(self._snapshot.row_groups())

    @cached_property
    def _places(self) -> dict[tuple[object, ...], tuple[int, int]]:
        names = list(self._snapshot.table.key)
        keys = (group.to_table(columns=names).to_pydict().values() for group in self._groups)
        return {
            key: (group, row)
            for group, columns in enumerate(keys)
            for row, key in enumerate(zip(*columns, strict=True))
        }
