"""What holds files: a folder, a zip or a tar. Nothing is unpacked to disk."""

import hashlib
import io
import lzma
import os
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from isal import igzip, isal_zlib

from fissura.errors import FissuraError
from fissura.store.buckets import S3Path
from fissura.store.places import Place

READ_ERRORS: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    isal_zlib.error,  # type: ignore[assignment]
    lzma.LZMAError,
)
# Recordings and photos hardly shrink, and logger files about tenfold.
_MOST_GROWTH, _SPARE_BYTES = 100, 64 << 20
# A file that changed so lately could change again and keep its time.
_SETTLED_S = 2
_SIP_BYTES = 64
NOT_REGULAR = "not a regular file"


class Upload(NamedTuple):
    """A file that is in memory. Its name is only ever text."""

    name: str
    data: bytes


class Member(NamedTuple):
    """`spot` is how its holder finds it. `stamp`, if there is one, changes with its content."""

    name: str
    size: int
    spot: Any
    stamp: str | None = None
    problem: str | None = None


class Holder(Protocol):
    def open(self, stack: ExitStack) -> Callable[[Any], bytes]:
        """What reads a member by its spot."""


class InMemory:
    def open(self, stack: ExitStack) -> Callable[[bytes], bytes]:
        return bytes


@dataclass(frozen=True)
class Folder:
    place: Place

    def members(self, is_wanted: Callable[[str], bool]) -> Iterator[Member]:
        if isinstance(self.place, Path):
            return _walked(str(self.place), "", is_wanted, {os.path.realpath(self.place)})
        below = len(self.place.key) + 1
        return (
            Member(name, info.size, name, _stamp(info.mtime_ns, info.path, info.size))
            for info in sorted(self.place.listing(recursive=True), key=lambda info: info.path)
            if info.is_file and is_wanted(name := info.path[below:])
        )

    def member(self, name: str) -> Member:
        if isinstance(file := self.place / name, Path):
            return _on_disk(str(file), name)
        info = file.info()
        return Member(name, info.size, name, _stamp(info.mtime_ns, info.path, info.size))

    def open(self, stack: ExitStack) -> Callable[[str], bytes]:
        def read(name: str) -> bytes:
            if isinstance(self.place, S3Path):
                return (self.place / name).read_bytes()
            with io.FileIO(f"{self.place}/{name}") as file:
                return file.readall()

        return read


@dataclass(frozen=True)
class Zip:
    file: Place | Upload
    whole: Member

    def members(self, is_needed_first: Callable[[str], bool]) -> list[Member]:
        with _opened(self.file) as opened, zipfile.ZipFile(opened) as zipped:
            found = [m for m in zipped.infolist() if not m.is_dir()]
        _check_growth(sum(m.file_size for m in found), self.whole.size)
        return [
            Member(m.filename, m.file_size, m, _stamp(0, m.filename, m.file_size, m.CRC))
            for m in found
        ]

    def open(self, stack: ExitStack) -> Callable[[zipfile.ZipInfo], bytes]:
        zipped = _Unlisted(stack.enter_context(_opened(self.file)))

        def read(member: zipfile.ZipInfo) -> bytes:
            with zipped.open(member) as file:
                if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    return file.read(member.file_size)
                # With bzip2 or LZMA, Python unpacks all that it reads, whatever size is stated.
                file.MIN_READ_SIZE, data = _SIP_BYTES, bytearray()  # type: ignore[attr-defined]
                while sip := file.read(_SIP_BYTES):
                    data += sip
                return bytes(data)

        return read


class _Unlisted(zipfile.ZipFile):
    """For members that are known. Listing a large zip takes longer than a worker's whole task."""

    def _RealGetContents(self) -> None:
        pass


@dataclass(frozen=True)
class Tar:
    file: Place | Upload
    whole: Member

    @property
    def is_compressed(self) -> bool:
        """Then its members are quick to read only in their order."""
        return not self.file.name.lower().endswith(".tar")

    def members(self, is_needed_first: Callable[[str], bool]) -> list[Member]:
        """Those that are needed first come with their content, which saves a pass."""
        found = []
        with _opened(self.file) as opened, self._tar(opened) as tar:
            while m := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                if m.isfile() and not m.issparse():
                    spot = (
                        tar.fileobj.read(m.size)
                        if is_needed_first(m.name)
                        else (m.offset_data, m.size)
                    )
                    stamp = self.whole.stamp and _stamp(0, self.whole.stamp, m.offset)
                    found.append(Member(m.name, m.size, spot, stamp))
                elif not m.isdir():
                    found.append(Member(m.name, 0, None, problem=NOT_REGULAR))
        return found

    def open(self, stack: ExitStack) -> Callable[[tuple[int, int]], bytes]:
        unpacked = stack.enter_context(self._tar(stack.enter_context(_opened(self.file)))).fileobj

        def read(spot: tuple[int, int]) -> bytes:
            unpacked.seek(spot[0])
            if len(data := unpacked.read(spot[1])) < spot[1]:
                raise EOFError("the archive is cut off")
            return data

        return read

    def _tar(self, opened: IO[bytes]) -> tarfile.TarFile:
        packed_size = self.whole.size

        class Header(tarfile.TarInfo):
            def _proc_member(self, tar: tarfile.TarFile) -> Any:
                """Called for each header, before what it announces is read or passed over."""
                _check_growth(tar.offset + self.size, packed_size)
                return super()._proc_member(tar)  # type: ignore[misc]

        is_gzip = opened.read(2) == b"\x1f\x8b"
        opened.seek(0)
        if is_gzip:  # This unpacks twice as fast as Python's own.
            return tarfile.TarFile(fileobj=igzip.open(opened), tarinfo=Header)
        return tarfile.open(fileobj=opened, tarinfo=Header)


def _check_growth(unpacked_size: int, packed_size: int) -> None:
    if unpacked_size > _MOST_GROWTH * packed_size + _SPARE_BYTES:
        raise FissuraError(f"it unpacks to over {_MOST_GROWTH} times its size, which is the limit")


@contextmanager
def _opened(file: Place | Upload) -> Iterator[IO[bytes]]:
    if isinstance(file, S3Path):
        with file.filesystem.open_input_file(file.key) as remote:
            yield io.BufferedReader(remote, 4 << 20)
    else:
        with io.BytesIO(file.data) if isinstance(file, Upload) else file.open("rb") as opened:
            yield opened


def _walked(
    folder: str, prefix: str, is_wanted: Callable[[str], bool], visited: set[str]
) -> Iterator[Member]:
    with os.scandir(folder) as scanned:
        children = sorted((child.name, child.is_dir()) for child in scanned)
    for name, is_folder in children:
        path = f"{folder}/{name}"
        if not is_wanted(name):
            continue
        try:
            if not is_folder:
                yield _on_disk(path, prefix + name)
            elif (real := os.path.realpath(path)) not in visited:  # A link may lead back up.
                yield from _walked(path, f"{prefix}{name}/", is_wanted, visited | {real})
        except FileNotFoundError:  # A link to nothing.
            yield Member(prefix + name, 0, None, problem=NOT_REGULAR)
        except OSError as error:
            yield Member(prefix + name, 0, None, problem=f"cannot be read: {error}")


def _on_disk(path: str, name: str) -> Member:
    found = os.stat(path)  # noqa: PTH116 (a listing makes no `Path` for each file)
    if not stat.S_ISREG(found.st_mode):
        return Member(name, 0, None, problem=NOT_REGULAR)
    # Programs set the time of the content as they like, but not that of the last change.
    stamp = _stamp(found.st_ctime_ns, path, found.st_size, found.st_mtime_ns, found.st_ino)
    return Member(name, found.st_size, name, stamp)


def _stamp(changed_ns: int, *facts: object) -> str | None:
    if time.time() - changed_ns / 1e9 < _SETTLED_S:
        return None
    return hashlib.blake2b(ascii((changed_ns, facts)).encode(), digest_size=16).hexdigest()
