"""A logger file's table, whatever its layout, as one column for each quantity."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from fissura.readings import headers, units
from fissura.readings.columns import Columns
from fissura.sheets.reading import Sheet, open_sheet

_IDS = {
    "structure": ["structure", "bridge"],
    "sensor": ["sensor", "gauge", "gage", "crack", "instrument", "channel", "point"],
}
_VALUE = ["value", "reading", "measurement", "result"]
_QUANTITY = ["parameter", "variable", "quantity", "measurand"]
_UNIT = ["units?", "uom"]


class Layout(NamedTuple):
    """`ids` has the `structure` and `sensor` of each row, where the file has such columns."""

    stamps: "pd.Series[str]"
    time_columns: list[str]
    ids: pd.DataFrame
    cells: pd.DataFrame
    stated: headers.Stated


def open_logger_file(
    data: bytes, name: str, columns: Columns, known_times: Sequence[str] = ()
) -> Sheet:
    """`known_times` are names that the time column had in earlier files."""
    times = [columns.time] if columns.time else known_times
    return open_sheet(
        data,
        name,
        lambda row: headers.is_header(row, times, bool(columns.time)),
        f"a column {columns.time!r}" if columns.time else "a time column. Name it with --time",
        columns.sheet,
    )


def lay_out(sheet: Sheet, name: str, columns: Columns) -> Layout:
    time_columns = headers.time_columns(name, list(sheet.cells.columns), columns.time)
    cells, stated = _split_units(sheet, time_columns[0])
    stamps = cells[time_columns[0]]
    for more in time_columns[1:]:
        stamps = (stamps.str.removesuffix(" 00:00:00") + " " + cells[more]).str.strip()
    taken = {key: _named(cells, words, r"([ _]?(id|name|no\.?))?") for key, words in _IDS.items()}
    if columns.sensor_column:
        taken["sensor"] = headers.find(name, list(cells.columns), columns.sensor_column)
    elif (sensor := taken["sensor"]) and (
        sensor in columns.values or _measures(cells, stated, sensor)
    ):
        taken["sensor"] = None
    ids = pd.DataFrame({key: cells[c] for key, c in taken.items() if c}, cells.index)
    cells = cells.drop(columns=[*time_columns, *filter(None, taken.values())])
    layout = Layout(
        stamps, time_columns, ids, cells, {column: stated[column] for column in cells.columns}
    )
    return _widened(layout)


def _measures(cells: pd.DataFrame, stated: headers.Stated, column: str) -> bool:
    """A column called `Crack` or `Gauge` may hold ids, or the readings themselves."""
    decimals = cells[column].iloc[:100].str.fullmatch(r"-?\d*[.,]\d\d+")
    return bool(units.gauge_unit(stated[column]) or decimals.mean() > 0.5)


def _named(cells: pd.DataFrame, words: list[str], ending: str = "") -> str | None:
    matches = (c for word in words for c in cells.columns if re.fullmatch(f"(?i){word}{ending}", c))
    return next(matches, None)


def _split_units(sheet: Sheet, time: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The data, and for each column its header with the rows of units that stand under it."""
    cells, rows = sheet.cells, 0
    while rows < min(len(cells), 3) and not (
        re.search(r"\d", cells[time].iloc[rows]) or cells.iloc[rows].str.match(r"-?\d").any()
    ):
        rows += 1
    stated = {c: ", ".join([c, *filter(None, cells[c].iloc[:rows])]) for c in cells.columns}
    top, cells = cells.iloc[:rows], cells.iloc[rows:]
    for column in cells.columns if len(cells) else ():
        stated[column] += units.typed_unit(cells[column].iloc[0])
    # Downloads that were pasted under one another each bring their own top lines.
    repeated = {*top[time], *(row[0] for row in sheet.above if row)} - {""}
    again = cells[time].isin(repeated)
    for _, row in top[top[time] == ""].iterrows() if again.any() else ():
        again |= (cells == row).all(axis=1)
    return cells[~again] if again.any() else cells, stated


def _widened(layout: Layout) -> Layout:
    """A file in which other cells of the row say what `value` is, spread over columns."""
    cells, ids = layout.cells, layout.ids
    quantity, unit = _named(cells, _QUANTITY), _named(cells, _UNIT)
    value = _named(cells, [*_VALUE, "width", "opening", "displacement"])
    if not value or not (quantity or unit) or not len(cells):
        return layout
    what = cells[quantity] if quantity else pd.Series(value, cells.index, "str")
    suffix = (" (" + cells[unit] + ")").str.replace(" ()", "") if unit else ""
    if "sensor" in ids:
        names = what + suffix
        warm = names.isin([name for name in names.unique() if units.temperature_unit(name)])
        # A thermometer with an id of its own is found by its name, as in a wide file.
        if warm.any() and not set(ids["sensor"][warm].unique()) & set(
            ids["sensor"][~warm].unique()
        ):
            what, ids = ids["sensor"], ids.drop(columns="sensor")
    keys = ids.assign(stamp=layout.stamps, name=what + suffix)
    keys["repeat"] = keys.groupby(list(keys.columns)).cumcount()
    same_row = [keys[column] for column in keys.columns if column != "name"]
    lines = cells.index.to_series().groupby(same_row).transform("min")
    wide = pd.DataFrame({"line": lines, "name": keys["name"], "value": cells[value]})
    wide = wide.pivot(index="line", columns="name", values="value")
    wide = wide.join(cells.drop(columns=[value, *filter(None, (quantity, unit))]))
    stated = {column: layout.stated.get(column, column) for column in wide.columns}
    return Layout(layout.stamps[wide.index], layout.time_columns, ids.loc[wide.index], wide, stated)
