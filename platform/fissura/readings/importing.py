"""Importing logger files without Kafka."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import NotRequired, TypedDict

from fissura.cracks.gauges import sensors_with_readings
from fissura.cracks.refreshing import refresh
from fissura.cracks.register import checked_id
from fissura.cracks.register.structures import zone_of
from fissura.errors import FissuraError
from fissura.imports.ledger import enter
from fissura.media.archives import Files, Upload, file_names
from fissura.readings import units
from fissura.readings.columns import Columns
from fissura.readings.layouts import open_logger_file
from fissura.readings.logger_files import SUFFIXES, Slices, Understood, summary, tidy
from fissura.readings.rejecting import unlisted
from fissura.readings.remembering import mapping_fields, open_as_before
from fissura.readings.storing import count_conflicts, store_slices
from fissura.sheets.files import File, source_of
from fissura.store.home import Home, HomeLike
from fissura.store.writes import Reject, add_rejects


class Imported(TypedDict):
    """`import_ids` has, by file, the id with which its import can be withdrawn."""

    added: int
    duplicates: int
    missing: int
    import_ids: dict[str, str]
    notes: list[str]
    rejected: list[Reject]
    understood: NotRequired[list[Understood]]


def import_readings(
    files: Files | Upload,
    *,
    structure: str,
    columns: Columns | None = None,
    afresh: bool = False,
    dry_run: bool = False,
    assess: bool = True,
    home: HomeLike = None,
) -> Imported:
    """Store the readings of logger files, and assess their cracks.

    Unless `afresh`, what `columns` leaves out is as for the structure's last file of the kind.
    """
    home, structure = Home.at(home), checked_id("structure", structure)
    result = Imported(added=0, duplicates=0, missing=0, import_ids={}, notes=[], rejected=[])
    if dry_run:
        result["understood"] = []
    for file in _listed(files):
        try:
            _import(home, file, structure, columns or Columns(), afresh, result)
        except FissuraError as error:
            name = file.name if isinstance(file, Upload) else str(file)
            result["rejected"].append(Reject(path=name, reason=error.without(name)))
    if not dry_run:
        add_rejects(home, result["rejected"])
    if assess and not dry_run:
        refresh(home)
    elif result["added"]:
        result["notes"].append("The cracks are assessed by the next import without --no-assess.")
    return result


def _listed(files: Files | Upload) -> Iterator[File | Upload]:
    """A folder stands for the logger files in it, but not for those in its folders."""
    if isinstance(files, Upload):
        yield files
        return
    for name in file_names(files):
        inside = sorted(Path(name).glob("[!.~]*")) if Path(name).is_dir() else []
        yield from [str(path) for path in inside if path.suffix.lower() in SUFFIXES] or [name]


def _import(
    home: Home,
    given_file: File | Upload,
    structure: str,
    given: Columns,
    afresh: bool,
    result: Imported,
) -> None:
    source = source_of(given_file)
    file = source.name
    if afresh:
        sheet, columns = open_logger_file(source, given), given
    else:
        sheet, columns = open_as_before(home, structure, source, given)
    with ThreadPoolExecutor(1) as beside:
        digest = beside.submit(source.digest)
        known = sensors_with_readings(home, [structure])[structure]
        logged = tidy(sheet, structure, columns, zone_of(home, structure), known)
    shared = _refuse_another_gauge(home, logged.slices)
    if kept := [f"{k} {v!r}" for k, v in asdict(columns).items() if v != getattr(given, k)]:
        result["notes"].append(f"{file}: as for earlier files: {', '.join(kept)}.")
    result["notes"] += logged.notes + summary(file, logged.gauges)
    if any(gauge["unit"] not in units.MM_PER for gauge in logged.gauges):
        result["notes"].append(f"{file}: digits count from the date of their calibration event.")
    result["missing"] += logged.missing
    result["rejected"] += logged.rejected
    if "understood" in result:
        result["understood"] += logged.gauges
        result["notes"] += [f"{file}: {shared:,} readings are stored already."] * bool(shared)
    elif logged.gauges:
        structures = [structure, *(gauge["structure"] for gauge in logged.gauges)]
        entry = enter(
            home, "readings", file, digest.result(), structures, **mapping_fields(sheet, columns)
        )
        for stored in store_slices(home, logged.slices, entry.import_id):
            entry.record(stored.added)
        result["import_ids"][file] = entry.import_id
        result["added"] += stored.added
        result["duplicates"] += stored.duplicates
        result["rejected"] += stored.rejected
        more = stored.conflicts - len(stored.rejected)
        result["rejected"] += unlisted(file, more, "readings differ from what is stored")


def _refuse_another_gauge(home: Home, slices: Slices) -> int:
    """Two gauges' files with the same headers would otherwise fill each other's gaps."""
    shared, differing = count_conflicts(home, slices)
    if differing >= 10 and 2 * differing > shared:
        raise FissuraError(
            f"{differing} of the {shared} readings at times already stored have other values. "
            "If this is another gauge, name it with --sensor; if its clock differs, give --zone; "
            "if the earlier import was wrong, withdraw it."
        )
    return shared
