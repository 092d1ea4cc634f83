"""Walking an archive into the feature tables, one commit for each chunk of it."""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NotRequired, Protocol, TypedDict

from fissura.cracks.refreshing import refresh
from fissura.errors import FissuraError
from fissura.imports.ledger import enter
from fissura.media.archives import Entry, Upload, list_entries, list_uploads
from fissura.media.descriptions import Options, describe, is_manifest
from fissura.media.extracting import Media, kind_of
from fissura.media.storing import Item, Staged, Task, store_media
from fissura.store.home import Home
from fissura.store.tables import Row
from fissura.store.writes import Reject, add_rejects

log = logging.getLogger(__name__)

_CHUNK_BYTES = 256 << 20


class ChunkExecutor(Protocol):
    def __call__(self, home: Home, tasks: list[Task], chunks_left: float) -> Iterable[Staged]: ...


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


def ingest_archive(
    home: Home,
    source: Path | Sequence[Upload],
    dataset: str | None,
    options: Options,
    execute: ChunkExecutor,
    dry_run: bool,
) -> Ingested:
    with ExitStack() as stack:
        if isinstance(source, Path):
            root, name, entries = str(source), source.resolve().name, list_entries(source, stack)
            stem = name if source.is_dir() else re.sub(r"(\.tar)?\.\w+$", "", name)
        else:
            root = source[0].name + f" and {len(source) - 1} more" * bool(source[1:])
            name, stem, entries = "", "uploads", list(list_uploads(source, stack))
        dataset = dataset or stem
        described, rejected = describe(entries, name, options)
        if not described and not rejected:
            raise FissuraError(f"{root} holds no recordings or photos.")
        result = Ingested(
            dataset=dataset,
            files=0,
            skipped=0,
            corrected=0,
            ignored=sum(not (e.problem or kind_of(e.path) or is_manifest(e.path)) for e in entries),
            taps=0,
            photos=0,
            rejected=rejected,
        )
        if dry_run:
            result["understood"] = [_preview(entry, fields) for entry, fields in described]
            return result
        left = len(described)
        listing = repr((dataset, [(entry.path, fields) for entry, fields in described]))
        if not isinstance(source, Path):  # A phone gives every upload the same name.
            listing += "".join(hashlib.sha256(upload.data).hexdigest() for upload in source)
        structures = (fields["structure"] for _, fields in described if fields.get("structure"))
        ledger = enter(home, "ingest", root, listing.encode(errors="replace"), structures)
        for items in _chunks(dataset, described, rejected):
            left -= len(items)
            run = partial(execute, chunks_left=left / len(items))
            stored = store_media(home, items, run, import_id=ledger.import_id)
            result["files"] += stored.files
            result["skipped"] += stored.skipped
            result["corrected"] += stored.corrected
            result["taps"] += stored.rows["tap"]
            result["photos"] += stored.rows["photo"]
            rejected += stored.rejected
            log.info("%d of %d files stored", result["files"] + result["skipped"], len(described))
    ledger.record(result["files"] + result["corrected"])
    add_rejects(home, rejected)
    refresh(home)
    return result


def _chunks(
    dataset: str, described: Sequence[tuple[Entry, Row]], rejected: list[Reject]
) -> Iterator[list[Item]]:
    """The files' contents, a bounded amount at a time. What cannot be read joins `rejected`."""
    first: dict[str, tuple[str, Row]] = {}
    items: list[Item] = []
    size = 0
    for entry, fields in described:
        try:
            media = Media.of(dataset, entry.read())
            twin, twin_fields = first.setdefault(media.sha256, (entry.path, fields))
            for name in ("label", "structure", "crack") if media.data else ():
                if fields.get(name) and twin_fields.get(name) not in (None, fields[name]):
                    raise FissuraError(f"the same content as {twin}, but with another {name}")
        except FissuraError as error:
            rejected.append(Reject(path=entry.path, reason=str(error)))
            continue
        # Copies add to the first one's description, so that they never correct one another.
        twin_fields |= {name: value for name, value in fields.items() if not twin_fields.get(name)}
        items.append(Item(str(kind_of(entry.path)), media, entry.path, twin_fields))
        size += len(media.data)
        if size >= _CHUNK_BYTES:
            yield items
            items, size = [], 0
    if items:
        yield items


def _preview(entry: Entry, fields: Row) -> Row:
    time = {"time": fields["time"].isoformat()} if fields.get("time") else {}
    return {"path": entry.path, "kind": kind_of(entry.path)} | fields | time
