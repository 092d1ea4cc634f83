"""A long file, in which each row holds one quantity, as one column for each."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from fissura.readings import headers, units
from fissura.readings.layouts import Layout, Long, Rows
from fissura.readings.piles import SERIES, Pile

_CELL = "cell "  # Before the file's own names for columns, which could be any.


def widened(pieces: Iterable[Rows], layout: Layout) -> tuple[headers.Stated, Iterator[Rows]]:
    """A reading's temperature may be anywhere in the file, so the rows are first sorted by time."""
    long, pile, kinds = layout.long, Pile(), set[tuple[str, ...]]()
    assert long
    for times, ids, cells in pieces:
        what, unit = _labels(cells, long)
        rows = ids.assign(what=what, unit=unit, time=times, line=cells.index)
        rows[SERIES] = np.int32(0)
        distinct = rows.reindex(columns=["sensor", "what", "unit"], fill_value="").drop_duplicates()
        kinds.update(distinct.itertuples(index=False, name=None))
        rows = rows.join(cells.drop(columns=long.labels).add_prefix(_CELL))
        pile.add(pa.Table.from_pandas(rows, preserve_index=False))
    # A thermometer with an id of its own is found by its name, as in a wide file.
    warm = {kind for kind in kinds if units.temperature_unit(kind[1] + kind[2])}
    own_ids = {kind[0] for kind in warm}.isdisjoint(kind[0] for kind in kinds - warm)
    by_id = bool(warm) and own_ids and "sensor" in layout.ids
    names = sorted({(sensor if by_id else what) + unit for sensor, what, unit in kinds})
    others = [c for c in layout.stated if c not in (long.value, *long.labels, *names)]
    kept = [key for key in layout.ids if not (by_id and key == "sensor")]

    def spread(rows: pd.DataFrame) -> Rows:
        rows["name"] = rows["sensor" if by_id else "what"] + rows["unit"]
        rows["repeat"] = rows.groupby([*kept, "time", "name"]).cumcount()
        rows["first"] = rows.groupby([*kept, "time", "repeat"])["line"].transform("min")
        wide = rows.pivot(index="first", columns="name", values=_CELL + long.value)
        firsts = rows.set_index("line").loc[wide.index]
        wide = wide.reindex(columns=names).astype("str")
        cells = wide.join(firsts[[_CELL + c for c in others]].set_axis(others, axis=1))
        return Rows(firsts["time"], firsts[kept], cells)

    stated = {column: layout.stated.get(column, column) for column in (*names, *others)}
    return stated, (spread(rows.sort_by("line").to_pandas()) for rows in pile)


def _labels(
    cells: pd.DataFrame, long: Long
) -> tuple["pd.Series[str] | str", "pd.Series[str] | str"]:
    """Each row's quantity, and its unit as a header would state it."""
    unit = (" (" + cells[long.unit] + ")").str.replace(" ()", "") if long.unit else ""
    return cells[long.quantity] if long.quantity else long.value, unit
