"""Objects in S3, with as much of `Path` as Fissura uses."""

import errno
import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from pyarrow import fs

from fissura.errors import FissuraError

SCHEME = "s3://"
_ADVICE = "Check the address, the AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_ENDPOINT_URL."


@dataclass(frozen=True)
class S3Path:
    """`key` begins with the bucket. It holds no connection, so each machine signs in as itself."""

    key: str

    @classmethod
    def at(cls, url: str) -> "S3Path":
        key = url[len(SCHEME) :].rstrip("/")
        if {"", ".", ".."} & {*key.split("/")}:
            raise FissuraError(f"{url} is not an address like s3://bucket/folder.")
        return cls(key)

    def __str__(self) -> str:
        return SCHEME + self.key

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(f"{self.key}/{name}")

    @property
    def name(self) -> str:
        return posixpath.basename(self.key)

    @property
    def parent(self) -> "S3Path":
        return S3Path(posixpath.dirname(self.key))

    @property
    def bucket(self) -> "S3Path":
        return S3Path(self.key.partition("/")[0])

    @property
    def filesystem(self) -> fs.FileSystem:
        return _filesystem(str(self.bucket))

    def info(self) -> fs.FileInfo:
        with self._explained():
            return self.filesystem.get_file_info(self.key)

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_file(self) -> bool:
        return bool(self.info().is_file)

    def is_dir(self) -> bool:
        return bool(self.info().type == fs.FileType.Directory)

    def listing(self, recursive: bool = False) -> list[fs.FileInfo]:
        with self._explained():
            selector = fs.FileSelector(self.key, allow_not_found=True, recursive=recursive)
            return list(self.filesystem.get_file_info(selector))

    def read_bytes(self) -> bytes:
        with self._explained(), self.filesystem.open_input_stream(self.key, None) as file:
            return bytes(file.read())

    def read_changing(self) -> bytes:
        """Arrow asks for the size and then for so many bytes, which may be of a newer object."""
        with self._explained():
            while True:
                with self.filesystem.open_input_file(self.key) as file:
                    tag = file.metadata()["ETag"]
                    try:
                        data = bytes(file.read())
                    except OSError:
                        if self._tag() == tag:
                            raise
                    else:
                        if self._tag() == tag:
                            return data

    def _tag(self) -> bytes:
        with self.filesystem.open_input_file(self.key) as file:
            return bytes(file.metadata()["ETag"])

    def write_bytes(self, data: bytes) -> None:
        with self._explained(), self.filesystem.open_output_stream(self.key, None) as file:
            file.write(data)

    def unlink(self, missing_ok: bool = False) -> None:
        if not missing_ok or self.exists():
            with self._explained():
                self.filesystem.delete_file(self.key)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == errno.ENOENT:
                raise
            cause = str(error).rpartition("AWS Error ")[2].rstrip(". ")
            raise OSError(f"{self} cannot be reached: {cause}. {_ADVICE}") from error


@cache
def _filesystem(bucket_url: str) -> fs.FileSystem:
    # Without keys, AWS's libraries would ask a cloud metadata address for the machine's own.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    try:
        return fs.FileSystem.from_uri(f"{bucket_url}?allow_delayed_open=true")[0]
    except (OSError, ValueError) as error:
        raise OSError(f"{bucket_url} cannot be reached: {error}. {_ADVICE}") from error
