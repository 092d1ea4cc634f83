"""What the user says of each file: label, group, structure, crack, time and scale."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from fissura.errors import FissuraError
from fissura.media import labels
from fissura.media.archives import Entry, is_manifest, tidy_path
from fissura.media.extracting import kind_of
from fissura.media.holders import NOT_REGULAR
from fissura.sheets.numbers import parse_numbers
from fissura.sheets.reading import read_sheet
from fissura.sheets.times import parse_times, parse_zone
from fissura.store.tables import Row
from fissura.store.writes import Reject
from fissura.widths import scales

_PATH_HEADERS = ("path", "file", "filename")
_SCALE_HEADERS = ("mm per px", "mm per pixel", "mm px", "mm pixel")
_FIELDS = ("label", "group", "structure", "crack", "time", "date", "simulated")


@dataclass(frozen=True)
class Options:
    """Applies to every file. A manifest's own cells win."""

    layout: str | None = None
    structure: str | None = None
    crack: str | None = None
    label: str | None = None
    zone: str = "UTC"
    date_order: str | None = None
    mm_per_px: float | None = None


def describe(
    entries: Sequence[Entry], root_name: str, options: Options
) -> tuple[list[tuple[Entry, Row]], list[Reject]]:
    """Each recording and photo with the fields stated for it, and what could not be understood."""
    if options.layout:
        _layout_pattern(options.layout)
    scales.check(options.mm_per_px)
    listed: dict[str, tuple[str, Row]] = {}
    for entry in entries:
        if is_manifest(entry.path):
            listed |= _read_manifest(entry, options)
    given = {name: value.strip() for name in _FIELDS if (value := getattr(options, name, None))}
    given |= {"mm_per_px": options.mm_per_px} if options.mm_per_px else {}
    # Windows ignores letter case, so a manifest typed there may too.
    by_case = {path.casefold(): path for path in listed}
    paths = {entry.path for entry in entries if listed}
    described = []
    rejected = [
        Reject(path=entry.path, reason=entry.problem)
        for entry in entries
        if entry.problem and (entry.problem != NOT_REGULAR or kind_of(entry.path))
    ]
    unreadable = {reject["path"] for reject in rejected}
    for entry in (entry for entry in entries if kind_of(entry.path) and not entry.problem):
        name = entry.path if entry.path in listed else by_case.get(entry.path.casefold(), "")
        cells = listed.pop(name, ("", {}))[1] if name == entry.path or name not in paths else {}
        try:
            fields = _from_folders(posixpath.dirname(entry.path), root_name, options) | given
        except FissuraError as error:
            rejected.append(Reject(path=entry.path, reason=str(error)))
            continue
        # A blank cell clears a stored value, but does not hide an option or a folder's name.
        fields |= {
            key: value for key, value in cells.items() if value is not None or key not in fields
        }
        if fields.get("label"):
            fields["label"] = labels.normalise(fields["label"])
        described.append((entry, fields))
    rejected += [
        Reject(path=path, reason=f"{place} lists it, but there is no such recording or photo")
        for path, (place, _) in listed.items()
        if path not in unreadable
    ]
    return described, rejected


@lru_cache(maxsize=64)
def _from_folders(folder: str, root_name: str, options: Options) -> Row:
    known = [
        name for name in [root_name, *folder.split("/")] if labels.is_damaged(name) is not None
    ]
    fields: Row = {"label": known[-1]} if known else {}
    if options.layout:
        match = _layout_pattern(options.layout).match(folder)
        if not match:
            raise FissuraError(f"its folders do not fit the layout {options.layout}")
        fields |= match.groupdict()
    if date := fields.pop("date", None) or fields.pop("time", None):
        cell = pd.Series([date], index=[1], dtype="str")
        (fields["time"],) = _times(cell, f"folder {folder}", options)
    return fields


def _layout_pattern(layout: str) -> re.Pattern[str]:
    """`{structure}/{date}` as a pattern for the start of a path. `*` is any one name."""
    pieces = re.split(r"\{(\w*)\}", tidy_path(layout))
    names = pieces[1::2]
    if not names or len(set(names)) < len(names) or not set(names) <= set(_FIELDS[:-1]):
        allowed = ", ".join(f"{{{name}}}" for name in _FIELDS[:-1])
        raise FissuraError(f"The layout {layout!r} must use some of {allowed}, each once.")
    pieces[::2] = [re.escape(text).replace(r"\*", "[^/]*") for text in pieces[::2]]
    pieces[1::2] = [f"(?P<{name}>[^/]+?)" for name in names]
    return re.compile("".join(pieces) + "(?:/|$)")


def _read_manifest(manifest: Entry, options: Options) -> dict[str, tuple[str, Row]]:
    """For each listed path, where it is listed and its cells. A blank cell is None."""
    sheet = read_sheet(
        manifest.read(),
        manifest.path,
        lambda row: any(cell.lower() in _PATH_HEADERS for cell in row),
        "a 'path' column",
    ).rename(columns=str.lower)
    if "time" in sheet and "date" in sheet:
        sheet["time"] = (sheet.pop("date") + " " + sheet["time"]).str.strip()
    sheet = sheet.rename(columns={"date": "time"})
    columns: dict[str, list[object]] = {
        name: [cell or None for cell in sheet[name].tolist()] for name in _FIELDS if name in sheet
    }
    if "time" in columns:
        columns["time"] = _times(sheet["time"], manifest.path, options)
    for header in sheet.columns:
        if re.sub(r"[\W_]+", " ", header).strip() in _SCALE_HEADERS:
            columns["mm_per_px"] = _scales(sheet[header], manifest.path)
    if "simulated" in columns:
        columns["simulated"] = list(sheet["simulated"].str.lower().isin(["true", "yes", "1"]))
    listed: dict[str, tuple[str, Row]] = {}
    paths = sheet[next(name for name in _PATH_HEADERS if name in sheet)].tolist()
    for number, (line, cell) in enumerate(zip(sheet.index, paths, strict=True)):
        path = tidy_path(f"{posixpath.dirname(manifest.path)}/{cell}")
        place, row = f"{manifest.path}, line {line}", {k: v[number] for k, v in columns.items()}
        first_place, first_row = listed.setdefault(path, (place, row))
        if first_row != row:
            raise FissuraError(f"{place}: {cell} is described otherwise in {first_place}.")
    return listed


def _times(cells: "pd.Series[str]", name: str, options: Options) -> list[object]:
    times = parse_times(cells, name, parse_zone(options.zone), options.date_order)
    for line, cell in cells[times.isna() & (cells != "")].items():
        raise FissuraError(f"{name}, line {line}: {cell!r} is not a time like 2026-05-01 14:30.")
    return [t.to_pydatetime() if cell else None for t, cell in zip(times, cells, strict=True)]


def _scales(cells: "pd.Series[str]", name: str) -> list[object]:
    values, unreadable = parse_numbers(cells)
    for line, cell in cells[
        unreadable | (values <= 0) | (values > scales.LARGEST_MM_PER_PX)
    ].items():
        raise FissuraError(f"{name}, line {line}: {cell!r} is not a scale in mm a pixel, like 0.1.")
    return [None if pd.isna(value) else value for value in values.tolist()]
