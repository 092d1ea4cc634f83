"""A structure's column mapping, which is given once and then used for files like it."""

import json
from dataclasses import asdict, replace

import msgspec

from fissura.errors import FissuraError
from fissura.imports.ledger import entries
from fissura.readings import headers
from fissura.readings.columns import Columns
from fissura.readings.layouts import open_logger_file
from fissura.sheets.files import Source
from fissura.sheets.pieces import Sheet
from fissura.store.home import Home


def mapping_fields(sheet: Sheet, columns: Columns) -> dict[str, str]:
    """For the import's entry in the ledger, so that withdrawing it forgets the mapping too."""
    return {"header": _header(sheet), "mapping": msgspec.json.encode(columns).decode()}


def open_as_before(
    home: Home, structure: str, source: Source, given: Columns
) -> tuple[Sheet, Columns]:
    """The file, and the mapping of the last one like it with what is `given` laid over that."""
    earlier = [
        (row["header"], msgspec.json.decode(row["mapping"], type=Columns))
        for row in reversed(entries(home))
        if row["mapping"] and not row["withdrawn"] and structure in row["structures"]
    ]
    sheet = open_logger_file(source, given, [c.time for _, c in earlier if c.time])
    alike = [columns for header, columns in earlier if header.lower() == _header(sheet).lower()]
    # A logger's program may have gained a column since.
    alike = alike or [columns for _, columns in earlier if _fits(columns, sheet)]
    if given.values:
        same = [columns for columns in alike if columns.values == given.values]
        alike = same or [replace(columns, unit=None, sensor=None) for columns in alike]
    if given.sensor:
        alike = [columns for columns in alike if columns.sensor == given.sensor] or alike
    elif len(sensors := {columns.sensor or "its column's name" for columns in alike}) > 1:
        raise FissuraError(
            f"{source.name}: files like this have been read as several gauges: "
            f"{', '.join(sorted(sensors))}. Say which with --sensor, or give --afresh."
        )
    stated = {field: value for field, value in asdict(given).items() if value}
    # A sheet is a choice for one workbook, not a habit.
    return sheet, replace(replace(alike[0] if alike else given, sheet=None), **stated)


def _header(sheet: Sheet) -> str:
    return json.dumps(sheet.header)


def _fits(columns: Columns, sheet: Sheet) -> bool:
    named = [columns.time, columns.sensor_column, *columns.values, *columns.drivers]
    named += [columns.temperature] * (columns.temperature != "none")
    try:
        return bool(columns.values) and all(headers.find("", sheet.header, n) for n in named if n)
    except FissuraError:
        return False
