"""Sending real files to the topics."""

import json
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TypedDict

from fissura.errors import FissuraError
from fissura.media.archives import Entry, Reader, is_manifest, list_entries
from fissura.media.descriptions import Options, describe
from fissura.media.extracting import kind_of
from fissura.readings.columns import Columns
from fissura.readings.logger_files import SUFFIXES, read_logger_file, summary
from fissura.readings.series import completed
from fissura.store.tables import Row
from fissura.store.writes import Reject
from fissura_streaming.broker import LARGEST_MESSAGE_BYTES, Broker
from fissura_streaming.messages import Message, Reading, media_message, reading_message
from fissura_streaming.sending import send

_ROOM_FOR_HEADERS = 1 << 16


class Replayed(TypedDict):
    sent: int
    missing: int
    notes: list[str]
    rejected: list[Reject]


def replay(
    path: str | os.PathLike[str],
    *,
    kafka: str | Broker,
    kafka_config: str | os.PathLike[str] | None = None,
    structure: str | None = None,
    crack: str | None = None,
    layout: str | None = None,
    columns: Columns | None = None,
) -> Replayed:
    """Send a logger file, a recording or a photo, or all those of a folder or archive.

    Without `structure`, a logger file's name stands for its structure.
    """
    root, columns = Path(path), columns or Columns()
    options = Options(layout, structure, crack, None, columns.zone or "UTC", columns.date_order)
    with Reader() as reader:
        entries = list_entries(root)
        described, rejected = describe(entries, root.resolve().name, options)
        loggers = [
            e for e in entries if e.path.lower().endswith(SUFFIXES) and not is_manifest(e.path)
        ]
        if not (described or loggers or rejected):
            raise FissuraError(f"{root} holds no logger files, recordings or photos.")
        result = Replayed(sent=0, missing=0, notes=[], rejected=rejected)

        def messages() -> Iterator[Message]:
            for entry, fields in [*((entry, None) for entry in loggers), *described]:
                try:
                    if fields is None:
                        yield from _readings(entry, structure, columns, result)
                    else:
                        yield _media(entry.path, reader.read(entry), fields)
                except FissuraError as error:
                    rejected.append(Reject(path=entry.path, reason=error.without(entry.path)))

        result["sent"] = send(Broker.at(kafka, kafka_config), messages())
    return result


def _readings(
    entry: Entry, structure: str | None, columns: Columns, result: Replayed
) -> Iterator[Message]:
    structure = structure or PurePosixPath(entry.path).stem
    logged = read_logger_file(entry.read(), entry.path, structure, columns)
    result["missing"] += logged.missing
    result["notes"] += logged.notes + summary(entry.path, logged.gauges)
    result["rejected"] += logged.rejected
    for rows in map(completed, logged.slices):
        for batch in rows.drop_columns("import_id").sort_by("time").to_batches(10_000):
            for row in batch.to_pylist():
                drivers = row["drivers"] and json.loads(row["drivers"])
                yield reading_message(Reading(**row | {"drivers": drivers}))


def _media(path: str, data: bytes, fields: Row) -> Message:
    if len(data) > LARGEST_MESSAGE_BYTES - _ROOM_FOR_HEADERS:
        limit = f"{LARGEST_MESSAGE_BYTES >> 20} MiB"
        raise FissuraError(f"over the {limit} that a message holds: use `fissura ingest`")
    return media_message(str(kind_of(path)), data, fields)
