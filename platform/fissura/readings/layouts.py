"""Which columns of a logger file hold times and ids, and its rows with those read."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from fissura.readings import bounds, headers, units
from fissura.readings.columns import Columns
from fissura.readings.rejecting import RejectedLines, quoted
from fissura.sheets.files import Source
from fissura.sheets.pieces import Piece, Sheet
from fissura.sheets.reading import open_sheet
from fissura.sheets.times import Clock

_IDS = {
    "structure": ["structure", "bridge"],
    "sensor": ["sensor", "gauge", "gage", "crack", "instrument", "channel", "point"],
}
_VALUE = ["value", "reading", "measurement", "result", "width", "opening", "displacement"]
_QUANTITY = ["parameter", "variable", "quantity", "measurand"]
_UNIT = ["units?", "uom"]
_TELLING_ROWS, _MOST_UNIT_ROWS = 100, 3


class Long(NamedTuple):
    """The columns of a file in which other cells of the row say what its `value` is."""

    value: str
    quantity: str | None
    unit: str | None

    @property
    def labels(self) -> list[str]:
        return [column for column in (self.quantity, self.unit) if column]


class Layout(NamedTuple):
    """`ids` has the `structure` and `sensor` columns, if any, and `stated` those that are left.

    `unit_rows` stand under the header, and `titles` are the first cells of the rows above it.
    """

    time_columns: list[str]
    ids: dict[str, str]
    stated: headers.Stated
    long: Long | None
    unit_rows: pd.DataFrame
    titles: set[str]


class Rows(NamedTuple):
    """Rows that have a time. `ids` has their `structure` and `sensor`, if the file has those."""

    times: "pd.Series[pd.Timestamp]"
    ids: pd.DataFrame
    cells: pd.DataFrame


def open_logger_file(source: Source, columns: Columns, known_times: Sequence[str] = ()) -> Sheet:
    """`known_times` are names that the time column had in earlier files."""
    times = [columns.time] if columns.time else known_times
    return open_sheet(
        source,
        lambda row: headers.is_header(row, times, bool(columns.time)),
        f"a column {columns.time!r}" if columns.time else "a time column. Name it with --time",
        columns.sheet,
    )


def lay_out(sheet: Sheet, columns: Columns) -> tuple[Layout, Iterator[Piece]]:
    """The layout, going by the first rows, and all the pieces."""
    pieces, first = sheet.pieces(), list[Piece]()
    for piece in pieces:
        first.append(piece)
        if sum(len(piece.cells) for piece in first) >= _TELLING_ROWS:
            break
    cells = pd.concat(piece.cells[:_TELLING_ROWS] for piece in first)[:_TELLING_ROWS]
    time_columns = headers.time_columns(sheet.name, sheet.header, columns.time)
    unit_rows, cells = _split_units(cells, time_columns[0])
    stated = {
        column: ", ".join([column, *filter(None, unit_rows[column])])
        + next(filter(None, map(units.typed_unit, cells[column].tolist()[:5])), "")
        for column in sheet.header
    }
    taken = {key: _named(stated, words, r"([ _]?(id|name|no\.?))?") for key, words in _IDS.items()}
    if columns.sensor_column:
        taken["sensor"] = headers.find(sheet.name, sheet.header, columns.sensor_column)
    elif (sensor := taken["sensor"]) and (
        sensor in columns.values or _measures(cells[sensor], stated[sensor])
    ):
        taken["sensor"] = None
    ids = {key: column for key, column in taken.items() if column}
    stated = {c: text for c, text in stated.items() if c not in (*time_columns, *ids.values())}
    value, quantity, unit = (_named(stated, words) for words in (_VALUE, _QUANTITY, _UNIT))
    long = Long(value, quantity, unit) if value and (quantity or unit) else None
    titles = {row[0] for row in sheet.top[:-1] if row}
    # Through an iterator, so that the first pieces are not kept to the end.
    again = itertools.chain((first.pop(0) for _ in range(len(first))), pieces)
    return Layout(time_columns, ids, stated, long, unit_rows, titles), again


def timed(
    pieces: Iterable[Piece], layout: Layout, clock: Clock, zone: str, rejected: RejectedLines
) -> Iterator[Rows]:
    above = ""
    for cells, broken in pieces:
        cells = _without_tops(cells, layout)
        stamps = cells[layout.time_columns[0]]
        for more in layout.time_columns[1:]:
            stamps = (stamps.str.removesuffix(" 00:00:00") + " " + cells[more]).str.strip()
        ids = pd.DataFrame({key: cells[c] for key, c in layout.ids.items()}, cells.index)
        if "sensor" in ids and len(ids):  # People write an id once, and leave the cells under it.
            if (blank := ids["sensor"] == "").any():
                ids["sensor"] = ids["sensor"].mask(blank).ffill().fillna(above)
            above = ids["sensor"].iloc[-1]
        labels = {f"label {c}": cells[c] for c in layout.long.labels} if layout.long else {}
        times = clock.read(stamps, ids.assign(**labels))
        rejected.add(broken)
        rows = Rows(times, ids, cells[list(layout.stated)])
        if not (usable := times.between(bounds.EARLIEST, bounds.latest())).all():
            unread = zip(times.index[times.isna()], stamps[times.isna()].tolist(), strict=True)
            rejected.add(
                dict.fromkeys(times.index[~usable], bounds.IMPOSSIBLE_TIME)
                | {line: f"{quoted(cell)} is not a time in {zone}" for line, cell in unread}
            )
            rows = Rows(times[usable], ids[usable], rows.cells[usable])
        yield rows


def _measures(cells: "pd.Series[str]", stated: str) -> bool:
    """A column called `Crack` or `Gauge` may hold ids, or the readings themselves."""
    return bool(units.gauge_unit(stated) or cells.str.fullmatch(r"-?\d*[.,]\d\d+").mean() > 0.5)


def _named(names: Iterable[str], words: list[str], ending: str = "") -> str | None:
    return next(
        (c for word in words for c in names if re.fullmatch(f"(?i){word}{ending}", c)), None
    )


def _split_units(cells: pd.DataFrame, time: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of units that stand under the header, and the rest."""
    rows = 0
    while rows < min(len(cells), _MOST_UNIT_ROWS) and not (
        re.search(r"\d", cells[time].iloc[rows]) or cells.iloc[rows].str.match(r"-?\d").any()
    ):
        rows += 1
    return cells.iloc[:rows], cells.iloc[rows:]


def _without_tops(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Downloads that were pasted under one another each bring their own top lines."""
    time, top = layout.time_columns[0], layout.unit_rows
    if not (firsts := {*top[time], *layout.titles}):
        return cells
    if not len(like := cells[cells[time].isin(firsts)]):
        return cells
    again = like[time] != ""
    for _, row in top.iterrows():
        again |= (like == row).all(axis=1)
    return cells.drop(like.index[again])
