"""The files of a folder, zip or tar, on a disk or in S3: listing them, and reading them."""

import os
import posixpath
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from fissura.errors import FissuraError
from fissura.media.holders import READ_ERRORS, Folder, Holder, InMemory, Member, Tar, Zip
from fissura.media.holders import Upload as Upload
from fissura.store.buckets import S3Path, is_outage
from fissura.store.places import Place

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

LARGEST_FILE_BYTES = 4 << 30
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_MANIFESTS = ("manifest.csv", "manifest.xlsx")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_NESTED = "an archive inside an archive: unpack the outer one"
_REQUESTS_AT_ONCE = 16
_IN_MEMORY = InMemory()


class Entry(NamedTuple):
    """A file by its path below the root. What will not open has a `problem`.

    It says only where the file is, so a worker on another machine can read it.
    """

    path: str
    size: int
    holder: Holder
    spot: Any
    stamp: str | None = None
    problem: str | None = None

    def read(self) -> bytes:
        with Reader() as reader:
            return reader.read(self)


class Reader(ExitStack):
    """It keeps the last archive open, so entries are quickest to read in their order."""

    _holder: Holder | None = None
    _read: Callable[[Any], bytes]

    def read(self, entry: Entry) -> bytes:
        if entry.problem:
            raise FissuraError(entry.problem)
        if entry.size > LARGEST_FILE_BYTES:
            raise FissuraError(
                f"larger than the limit of {LARGEST_FILE_BYTES >> 30} GiB for one file"
            )
        try:
            if entry.holder is not self._holder:
                self.close()
                self._holder = None
                self._read, self._holder = entry.holder.open(self), entry.holder
            return self._read(entry.spot)
        except READ_ERRORS as error:
            if is_outage(error):
                raise
            raise FissuraError(f"cannot be read: {error}") from error

    def loaded(self, entry: Entry) -> Entry:
        """With its content as its `spot`, or with its problem."""
        try:
            return Entry(entry.path, entry.size, _IN_MEMORY, self.read(entry))
        except FissuraError as error:
            return Entry(entry.path, 0, _IN_MEMORY, b"", problem=str(error))

    def portable(self, entry: Entry) -> Entry:
        """Loaded, if a worker would have to unpack all that comes before it."""
        is_slow = isinstance(entry.holder, Tar) and entry.holder.is_compressed
        return self.loaded(entry) if is_slow else entry


def load(entries: Sequence[Entry]) -> list[Entry]:
    """Each as `Reader.loaded` gives it."""
    if all(isinstance(e.holder, Folder) and isinstance(e.holder.place, S3Path) for e in entries):
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:  # Most of a request is waiting.
            return list(pool.map(_loaded_alone, entries))
    with Reader() as reader:
        return [reader.loaded(entry) for entry in entries]


def _loaded_alone(entry: Entry) -> Entry:
    with Reader() as reader:
        return reader.loaded(entry)


def list_entries(root: Place) -> list[Entry]:
    """Every file, in the order that reads fastest.

    An archive inside a folder is listed as if it were a folder.
    """
    if not root.exists():
        raise FissuraError(f"{root}: no such file or folder.")
    root = root.absolute() if isinstance(root, Path) else root  # Workers start elsewhere.
    if root.is_dir():
        folder = Folder(root)
        return list(_with_archives(folder, folder.members(lambda name: not _is_litter(name))))
    member = (folder := Folder(root.parent)).member(root.name)
    if _is_archive(root.name) and not member.problem:
        return _archive(root, member, "")
    return [_entry(folder, member)]


def list_uploads(uploads: Sequence[Upload]) -> Iterator[Entry]:
    """As `list_entries`, for a folder that held these."""
    for upload in uploads:
        member = Member(upload.name, len(upload.data), upload.data)
        entry = _entry(_IN_MEMORY, member)
        try:
            if _is_archive(entry.path):
                yield from _archive(upload, member, entry.path + "/" if uploads[1:] else "")
            elif not _is_litter(entry.path):
                yield entry
        except FissuraError as error:
            yield entry._replace(problem=error.without(upload.name))


def is_manifest(path: str) -> bool:
    return posixpath.basename(path).lower() in _MANIFESTS


def file_names(files: Files) -> list[str]:
    """One file or several, each as the user wrote it."""
    return [
        os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)
    ]


def read_file(path: Path) -> bytes:
    if not path.exists():
        raise FissuraError("no such file")
    folder = Folder(path.parent)
    return _entry(folder, folder.member(path.name)).read()


def tidy_path(path: str) -> str:
    """One spelling for paths from Windows, macOS and Linux."""
    if not path.isascii():
        path = unicodedata.normalize("NFC", path.encode(errors="backslashreplace").decode())
    return "/".join([part for part in path.replace("\\", "/").split("/") if part not in ("", ".")])


def _is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES)


def _is_litter(path: str) -> bool:
    for part in path.lower().split("/"):
        if part in _LITTER or (part[:1] == "." and part != ".."):
            return True
    return False


def _entry(holder: Holder, member: Member, prefix: str = "") -> Entry:
    name, size, spot, stamp, problem = member
    holder = _IN_MEMORY if isinstance(spot, bytes) else holder
    path = prefix + tidy_path(name)
    return Entry(name if path == name else path, size, holder, spot, stamp, problem)  # One copy.


def _with_archives(folder: Folder, members: Iterable[Member]) -> Iterator[Entry]:
    for member in members:
        entry = _entry(folder, member)
        try:
            if _is_archive(member.name) and not member.problem:
                yield from _archive(folder.place / member.name, member, entry.path + "/")
            else:
                yield entry
        except FissuraError as error:
            yield entry._replace(problem=error.without(posixpath.basename(member.name)))


def _archive(file: Place | Upload, whole: Member, prefix: str) -> list[Entry]:
    holder = Zip(file, whole) if file.name.lower().endswith(".zip") else Tar(file, whole)
    try:
        members = holder.members(is_manifest)
    except READ_ERRORS as error:
        if is_outage(error):
            raise
        cause = getattr(error, "strerror", None) or "damaged or cut off"
        raise FissuraError(f"{file.name}: not a readable archive: {cause}.") from error
    except FissuraError as error:
        raise FissuraError(f"{file.name}: {error}.") from error
    entries = (_entry(holder, member, prefix) for member in members)
    return [
        entry._replace(problem=_NESTED) if _is_archive(entry.path) else entry
        for entry in entries
        if not _is_litter(entry.path)
    ]
