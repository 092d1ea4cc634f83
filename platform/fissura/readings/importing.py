"""Importing logger files without Kafka."""

from pathlib import Path
from typing import TypedDict

import pyarrow as pa

from fissura.cracks.refreshing import refresh
from fissura.cracks.register import checked_id
from fissura.errors import FissuraError
from fissura.media.archives import Files, file_names, read_file
from fissura.readings.logger_files import Columns, read_logger_file
from fissura.readings.storing import count_conflicts, store_readings
from fissura.store.home import Home, HomeLike
from fissura.store.writes import Reject, add_rejects


class Imported(TypedDict):
    added: int
    duplicates: int
    missing: int
    notes: list[str]
    rejected: list[Reject]


def import_readings(
    files: Files,
    *,
    structure: str,
    columns: Columns | None = None,
    home: HomeLike = None,
) -> Imported:
    """Store the readings of logger files, and assess their cracks."""
    home, structure = Home.at(home), checked_id("structure", structure)
    result = Imported(added=0, duplicates=0, missing=0, notes=[], rejected=[])
    for file in file_names(files):
        try:
            logged = read_logger_file(read_file(Path(file)), file, structure, columns or Columns())
            _refuse_another_gauge(home, logged.readings)
        except FissuraError as error:
            unread = Reject(path=file, reason=error.without(file))
            result["rejected"].append(unread)
            add_rejects(home, [unread])
            continue
        add_rejects(home, logged.rejected)
        stored = store_readings(home, logged.readings)
        result["added"] += stored.added
        result["duplicates"] += stored.duplicates
        result["missing"] += logged.missing
        result["notes"] += logged.notes
        result["rejected"] += logged.rejected + stored.rejected
    refresh(home)
    return result


def _refuse_another_gauge(home: Home, readings: pa.Table) -> None:
    """Two gauges' files with the same headers would otherwise fill each other's gaps."""
    shared, differing = count_conflicts(home, readings)
    if differing >= 10 and 2 * differing > shared:
        raise FissuraError(
            f"{differing} of the {shared} readings at times already stored have other values. "
            "If this is another gauge, name it with --sensor; if its clock differs, give --zone."
        )
