"""Taking apart what `assets/bundling.js` sends: a line of names and sizes, then the contents."""

import io
from typing import Annotated

import msgspec

from fissura.errors import FissuraError
from fissura.media.archives import Upload

_Index = list[tuple[str, Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]]]


def unbundled(name: str, data: bytes) -> list[Upload]:
    """The files that a visitor chose. What is no bundle is one of them."""
    if not name.endswith(".fissura-bundle"):
        return [Upload(name, data)]
    stream = io.BytesIO(data)
    try:
        index = msgspec.json.decode(stream.readline(), type=_Index)
    except ValueError:
        index = []
    if not index or stream.tell() + sum(size for _, size in index) != len(data):
        raise FissuraError(f"{name} is damaged. Remove it, and choose its files again.")
    return [Upload(own, stream.read(size)) for own, size in index]
