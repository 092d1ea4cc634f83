"""A table's file, read whole."""

import os
from pathlib import Path

from fissura.errors import FissuraError
from fissura.media.archives import Upload, read_file

File = str | os.PathLike[str]


def read_named(file: File | Upload) -> tuple[str, bytes]:
    """Its name as the user wrote it, and its content."""
    if isinstance(file, Upload):
        return file
    name = os.fspath(file)
    try:
        return name, read_file(Path(name))
    except FissuraError as error:
        raise FissuraError(f"{name}: {error}") from error
