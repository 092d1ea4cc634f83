"""A table's file, on disk or uploaded."""

import hashlib
import io
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fissura.errors import FissuraError
from fissura.media.archives import Upload

File = str | os.PathLike[str]

LARGEST_LOGGER_BYTES = 16 << 30
LARGEST_LIST_BYTES = 1 << 30


class Source(NamedTuple):
    """`name` is as the user wrote it. It can be opened any number of times."""

    name: str
    open: Callable[[], io.BufferedReader | io.BytesIO]

    def digest(self) -> bytes:
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").digest()


def source_of(file: File | Upload, largest_bytes: int = LARGEST_LOGGER_BYTES) -> Source:
    if isinstance(file, Upload):
        source, size = Source(file.name, partial(io.BytesIO, file.data)), len(file.data)
    else:
        name, path = os.fspath(file), Path(file)
        if path.is_dir():
            raise FissuraError(f"{name}: this is a folder. Name a CSV or xlsx file.")
        if not path.is_file():
            raise FissuraError(f"{name}: {'not a regular' if path.exists() else 'no such'} file")
        source, size = Source(name, partial(_opened, name)), path.stat().st_size
    if size > largest_bytes:
        raise FissuraError(
            f"{source.name}: larger than the limit of {largest_bytes / 2**30:g} GiB for such a "
            "table. Split it into several files."
        )
    return source


def list_source(file: File | Upload) -> Source:
    """For a table that is read whole."""
    return source_of(file, LARGEST_LIST_BYTES)


def _opened(name: str) -> io.BufferedReader:
    try:
        return Path(name).open("rb")
    except OSError as error:
        raise FissuraError(f"{name}: cannot be read: {error.strerror}") from error
