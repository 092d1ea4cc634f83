"""Walking an archive into the feature tables, with a commit every few seconds."""

import hashlib
import logging
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from fissura.cracks.refreshing import refresh
from fissura.errors import FissuraError
from fissura.executing import Executor
from fissura.imports import ledger
from fissura.media import stamps
from fissura.media.archives import Entry, Upload, is_manifest, list_entries, list_uploads
from fissura.media.descriptions import Options, describe
from fissura.media.extracting import kind_of
from fissura.media.fetching import fetch
from fissura.media.storing import Item, Staged, record
from fissura.store.buckets import S3Path
from fissura.store.home import Home
from fissura.store.places import Place
from fissura.store.tables import Row
from fissura.store.writes import Reject, add_rejects, spells

log = logging.getLogger(__name__)

Described = Sequence[tuple[Entry, Row]]


class Ingested(TypedDict):
    """`files` were stored by this run. `ignored` ones are neither recordings nor photos."""

    dataset: str
    files: int
    skipped: int
    corrected: int
    ignored: int
    taps: int
    photos: int
    rejected: list[Reject]
    understood: NotRequired[list[Row]]


class _Step(NamedTuple):
    """What a file adds to the next commit. It has a `stamp` if that is yet to be remembered."""

    item: Item
    stamp: str | None
    staged: Staged | None


def ingest_archive(
    home: Home,
    source: Place | Sequence[Upload],
    dataset: str | None,
    options: Options,
    execute: Executor,
    dry_run: bool,
) -> Ingested:
    if isinstance(source, Path | S3Path):
        name = source.resolve().name if isinstance(source, Path) else source.name
        root, entries, content = str(source), list_entries(source), ""
        stem = name if source.is_dir() else re.sub(r"(\.tar)?\.\w+$", "", name)
    else:
        root = source[0].name + f" and {len(source) - 1} more" * bool(source[1:])
        name, stem, entries = "", "uploads", list(list_uploads(source))
        # A phone gives every upload the same name.
        content = "".join(hashlib.sha256(upload.data).hexdigest() for upload in source)
    described, rejected = describe(entries, name, options)
    if not described and not rejected:
        raise FissuraError(f"{root} holds no recordings or photos.")
    result = Ingested(
        dataset=dataset or stem,
        files=0,
        skipped=0,
        corrected=0,
        ignored=sum(not (e.problem or kind_of(e.path) or is_manifest(e.path)) for e in entries),
        taps=0,
        photos=0,
        rejected=rejected,
    )
    if dry_run:
        return result | {"understood": [_preview(entry, fields) for entry, fields in described]}
    listing = hashlib.sha256(ascii((result["dataset"], content)).encode())
    for entry, fields in described:
        listing.update(ascii((entry.path, fields)).encode())
    structures = (fields["structure"] for _, fields in described if fields.get("structure"))
    entered = ledger.enter(home, "ingest", root, listing.digest(), structures)
    with closing(_steps(home, described, execute, result)) as steps:
        for some in spells(steps):
            _commit(home, some, entered.import_id, result)
            log.info("%d of %d files stored", result["files"] + result["skipped"], len(described))
    entered.record(result["files"] + result["corrected"])
    add_rejects(home, rejected)
    refresh(home)
    return result


def _commit(home: Home, steps: Sequence[_Step], import_id: str, result: Ingested) -> None:
    staged = {id(step.staged): step.staged for step in steps if step.staged}
    stored = record(home, [step.item for step in steps], [*staged.values()], import_id=import_id)
    stamps.remember(home, result["dataset"], ((step.stamp, step.item.key[1]) for step in steps))
    result["files"] += stored.files
    result["skipped"] += stored.skipped
    result["corrected"] += stored.corrected
    result["taps"] += stored.rows["tap"]
    result["photos"] += stored.rows["photo"]
    result["rejected"] += stored.rejected


def _steps(
    home: Home, described: Described, execute: Executor, result: Ingested
) -> Generator[_Step]:
    """In the order of the files. Those that need no commit go straight into the `result`."""
    dataset = result["dataset"]
    recalled, is_settled, others = stamps.recall(home, dataset, described)
    unread = [entry for (entry, _), sha256 in zip(described, recalled, strict=True) if not sha256]
    fetched = fetch(home, dataset, unread, others, execute)
    firsts: dict[str, tuple[Entry, Row]] = {}
    for file, known_as, settled in zip(described, recalled, is_settled, strict=True):
        entry, fields = file
        sha256, staged = (known_as, None) if known_as else next(fetched)
        try:
            if isinstance(sha256, FissuraError):
                raise sha256
            if entry.size and (first := firsts.setdefault(sha256, file)) is not file:
                fields, settled = _with_copy(*first, fields), False
        except FissuraError as error:
            result["rejected"].append(Reject(path=entry.path, reason=str(error)))
            continue
        if settled:
            result["skipped"] += 1
        else:
            item = Item(str(kind_of(entry.path)), (dataset, sha256), entry.path, fields)
            yield _Step(item, None if known_as else entry.stamp, staged)


def _with_copy(first: Entry, fields: Row, of_copy: Row) -> Row:
    """Copies add to the first one's description, so that they never correct one another."""
    for name in ("label", "structure", "crack"):
        if of_copy.get(name) and fields.get(name) not in (None, of_copy[name]):
            raise FissuraError(f"the same content as {first.path}, but with another {name}")
    fields |= {name: value for name, value in of_copy.items() if not fields.get(name)}
    return fields


def _preview(entry: Entry, fields: Row) -> Row:
    time = {"time": fields["time"].isoformat()} if fields.get("time") else {}
    return {"path": entry.path, "kind": kind_of(entry.path)} | fields | time
