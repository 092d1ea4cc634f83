"""The files in a folder, zip or tar. Nothing is unpacked to disk."""

import io
import lzma
import os
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fissura.errors import FissuraError

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

LARGEST_FILE_BYTES = 1 << 30
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)


class Upload(NamedTuple):
    """A file that is in memory. Its name is only ever text."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Entry:
    """A file by its path below the root. A folder or archive that will not open has a `problem`."""

    path: str
    _read: Callable[[], bytes] = bytes
    problem: str | None = None

    def read(self) -> bytes:
        try:
            return self._read()
        except _READ_ERRORS as error:
            raise FissuraError(f"cannot be read: {error}") from error


def list_entries(root: Path, stack: ExitStack) -> list[Entry]:
    """Every file, in the order that reads fastest. `stack` keeps archives open.

    An archive inside a folder is listed as if it were a folder.
    """
    if not root.exists():
        raise FissuraError(f"{root}: no such file or folder.")
    if root.is_dir():
        return list(_folder(root, "", stack, {root.resolve()}))
    if _is_archive(root.name):
        return _archive(root, "", stack)
    return [Entry(root.name, partial(_file, root))]


def list_uploads(uploads: Sequence[Upload], stack: ExitStack) -> Iterator[Entry]:
    """As `list_entries`, for a folder that held these."""
    for upload in uploads:
        path = tidy_path(upload.name)
        try:
            if _is_archive(path):
                yield from _archive(upload, path + "/" if uploads[1:] else "", stack)
            elif not _is_litter(path):
                yield Entry(path, partial(bytes, upload.data))
        except FissuraError as error:
            yield Entry(path, problem=error.without(upload.name))


def _is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES)


def file_names(files: Files) -> list[str]:
    """One file or several, each as the user wrote it."""
    return [
        os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)
    ]


def read_file(path: Path) -> bytes:
    return Entry(path.name, partial(_file, path)).read()


def tidy_path(path: str) -> str:
    """One spelling for paths from Windows, macOS and Linux."""
    path = path.encode(errors="backslashreplace").decode() if not path.isascii() else path
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def _is_litter(path: str) -> bool:
    return any(p.lower() in _LITTER or (p[0] == "." and p != "..") for p in path.split("/") if p)


def _folder(folder: Path, prefix: str, stack: ExitStack, visited: set[Path]) -> Iterator[Entry]:
    for child in sorted(folder.iterdir(), key=str):
        path = prefix + tidy_path(child.name)
        if _is_litter(child.name):
            continue
        try:
            if child.is_dir():
                if child.resolve() not in visited:  # A link may lead back up.
                    yield from _folder(child, path + "/", stack, visited | {child.resolve()})
            elif _is_archive(child.name):
                yield from _archive(child, path + "/", stack)
            else:
                yield Entry(path, partial(_file, child))
        except (FissuraError, OSError) as error:
            yield Entry(path, problem=str(error))


def _archive(file: Path | Upload, prefix: str, stack: ExitStack) -> list[Entry]:
    members: list[tuple[str, Callable[[], bytes]]]
    try:
        opened = stack.enter_context(
            io.BytesIO(file.data) if isinstance(file, Upload) else file.open("rb")
        )
        if file.name.lower().endswith(".zip"):
            zipped = stack.enter_context(zipfile.ZipFile(opened))
            files = [m for m in zipped.infolist() if not m.is_dir()]
            members = [(m.filename, partial(_zip_member, zipped, m)) for m in files]
        else:
            tar = stack.enter_context(tarfile.open(fileobj=opened))  # noqa: SIM115
            members = [(m.name, partial(_tar_member, tar, m)) for m in tar if not m.isdir()]
    except _READ_ERRORS as error:
        raise FissuraError(f"{file.name}: not a readable archive: damaged or cut off.") from error
    tidied = ((tidy_path(name), read) for name, read in members)
    nested = "an archive inside an archive: unpack the outer one"
    return [
        Entry(prefix + name, read, nested if _is_archive(name) else None)
        for name, read in tidied
        if not _is_litter(name)
    ]


def _check_size(size: int) -> None:
    if size > LARGEST_FILE_BYTES:
        raise FissuraError(f"larger than the limit of {LARGEST_FILE_BYTES >> 30} GiB for one file")


def _file(path: Path) -> bytes:
    if not path.is_file():
        raise FissuraError("not a regular file" if path.exists() else "no such file")
    _check_size(path.stat().st_size)
    return path.read_bytes()


def _zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    _check_size(member.file_size)
    with archive.open(member) as file:
        return file.read(member.file_size)


def _tar_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    _check_size(member.size)
    file = archive.extractfile(member) if member.isfile() else None
    if file is None:
        raise FissuraError("not a regular file")
    return file.read()
