"""An owner's table of structures, cracks or events, as checked rows."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from fissura.errors import FissuraError
from fissura.readings import units
from fissura.sheets.files import Source
from fissura.sheets.pieces import Sheet
from fissura.sheets.reading import open_sheet
from fissura.store.tables import Row
from fissura.store.writes import Reject

STRUCTURE_ID = r"(structure|bridge|asset)( ?(id|no|number|code))?"
CRACK_ID = r"crack( ?(id|no|name))?"
SENSOR_ID = r"(sensor|gau?ge)( ?(id|no|name))?"
_TOTALS = r"(?i)(grand )?(totals?|sum):?"

# A field's name, and a pattern for the words of the headers that may stand for it.
Headers = Mapping[str, str]


class Listed(NamedTuple):
    """`cells` has the fields' names for columns. `headers` has what the file called them."""

    name: str
    cells: pd.DataFrame
    headers: dict[str, str]
    rejected: list[Reject]
    notes: list[str]

    def records(self, numbers: Iterable[str] = ()) -> dict[int, Row]:
        """Each line's cells that are not blank. Lengths are in mm, whatever their header states."""
        rows: dict[int, Row] = {
            line: {name: cell for name, cell in zip(self.cells.columns, cells, strict=True) if cell}
            for line, cells in zip(self.cells.index, self.cells.to_numpy().tolist(), strict=True)
        }
        for name in (name for name in numbers if name in self.cells):
            stated = units.gauge_unit(self.headers[name])
            unit = (stated if stated in units.MM_PER else "mm") if name.endswith("_mm") else None
            values, unreadable = units.read(self.cells[name], unit)
            for line, value, bad in zip(values.index, values, unreadable, strict=True):
                if bad and line in rows:
                    self.reject(line, f"{rows.pop(line)[name]!r} in {name} is not a number")
                elif line in rows:
                    rows[line][name] = None if math.isnan(value) else value
        return rows

    def checked(self, rows: Mapping[int, Row], check: Callable[[Row], Row]) -> list[Row]:
        """What `check` makes of each row. Those that it refuses are rejected."""
        kept = []
        for line, row in rows.items():
            try:
                kept.append(check(row))
            except FissuraError as error:
                self.reject(line, str(error))
        return kept

    def reject(self, line: int, reason: str) -> None:
        self.rejected.append(Reject(path=f"{self.name}, line {line}", reason=reason))


def read_list(source: Source, headers: Headers, needed: Sequence[str], quote: str = '"') -> Listed:
    sheet = _open(source, headers, needed, quote)
    name, found, (cells, broken) = source.name, _fields(headers, sheet.header), sheet.whole()
    unused = [header for header in sheet.header if header and header not in found.values()]
    notes = [f"{name}: these columns are not used: {'; '.join(unused)}."] * bool(unused)
    first_cells = cells.iloc[:, 0]
    cells = cells[list(found.values())].set_axis(list(found), axis=1)
    if len(cells) and not cells.iloc[0][list(needed)].any():  # It may be a row of units.
        under = {field: f" ({cell.strip('()[]')})" for field, cell in cells.iloc[0].items() if cell}
        if any(map(units.gauge_unit, under.values())):
            found = {field: header + under.get(field, "") for field, header in found.items()}
            cells = cells.iloc[1:]
    if len(cells) and re.fullmatch(_TOTALS, first_cells.iloc[-1]):
        notes.append(f"{name}: line {cells.index[-1]} is passed over, as a row of totals.")
        cells = cells.iloc[:-1]
    listed = Listed(name, cells, found, [], notes)
    for line, reason in broken.items():
        listed.reject(line, reason)
    return listed


def has_header(source: Source, headers: Headers, needed: Sequence[str]) -> bool:
    with suppress(FissuraError):
        return bool(_open(source, headers, needed, '"'))
    return False


def _open(source: Source, headers: Headers, needed: Sequence[str], quote: str) -> Sheet:
    wanted = f"{'columns' if needed[1:] else 'a column'} for {', '.join(needed)}"
    return open_sheet(
        source, lambda row: _fields(headers, row).keys() >= {*needed}, wanted, None, quote
    )


def _fields(headers: Headers, row: Iterable[str]) -> dict[str, str]:
    words = {cell: _words(cell) for cell in row}
    found: dict[str, str] = {}
    for field, pattern in headers.items():
        free = (cell for cell in words if cell not in found.values())
        if cell := next((cell for cell in free if re.fullmatch(pattern, words[cell])), None):
            found[field] = cell
    return found


def _words(header: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", units.without_length(header).lower()))
