"""Files and folders, on a disk or in S3. What the two do differently is here."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from pyarrow import fs

from fissura.errors import FissuraError
from fissura.store.buckets import SCHEME, S3Path

Place: TypeAlias = Path | S3Path


def at(place: "str | os.PathLike[str] | S3Path") -> Place:
    if not isinstance(place, str):
        return place if isinstance(place, S3Path) else Path(place)
    if place.lower().startswith(SCHEME):
        return S3Path.at(place)
    if "://" in place:
        raise FissuraError(f"{place}: give a path on this machine, or an s3:// address.")
    return Path(place)


def for_arrow(place: Place) -> tuple[fs.FileSystem, str]:
    if isinstance(place, S3Path):
        return place.filesystem, place.key
    return fs.LocalFileSystem(), str(place)


def make_folder(folder: Place) -> None:
    if isinstance(folder, Path):
        folder.mkdir(parents=True, exist_ok=True)


def names(folder: Place) -> list[str]:
    """Of what is in it. A folder that is not there is empty."""
    if isinstance(folder, S3Path):
        return [info.base_name for info in folder.listing()]
    return [path.name for path in folder.glob("*")]


def changed_ns(file: Place) -> int | None:
    """None if it is not there. S3 counts whole seconds."""
    if isinstance(file, S3Path):
        return info.mtime_ns if (info := file.info()).is_file else None
    try:
        return file.stat().st_mtime_ns
    except FileNotFoundError:
        return None


def get(file: Place) -> bytes | None:
    """The whole of one `put`. None if it is not there."""
    try:
        return file.read_changing() if isinstance(file, S3Path) else file.read_bytes()
    except FileNotFoundError:
        return None


def put(file: Place, data: bytes, lasting: bool = True) -> None:
    """Readers see all of it, or what was there before."""
    if isinstance(file, S3Path):
        file.write_bytes(data)
        return
    draft = file.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(data)
        if lasting:
            sync(draft)
        draft.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def sync(file: Place) -> None:
    """Without this, a power cut could leave it empty."""
    if isinstance(file, Path):
        with file.open("rb") as opened:
            os.fsync(opened.fileno())


def remove_folder(folder: Place) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    else:
        with suppress(OSError):
            folder.filesystem.delete_dir(folder.key)
