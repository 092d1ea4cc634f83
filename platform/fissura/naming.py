"""The names of the files that Fissura writes for people."""

import hashlib
import os
import re

from fissura.errors import FissuraError
from fissura.store import places
from fissura.store.places import Place


def plain(text: str) -> str:
    """A user's text as part of a name. Never a path, and never the same for two texts."""
    kept = re.sub(r"[^\w-]", "-", text)[:40]
    return kept if kept == text else f"{kept}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def page_place(file: str | os.PathLike[str] | Place) -> Place:
    place = places.at(file)
    if not place.name.lower().endswith((".html", ".htm")):
        stem = place.name.partition(".")[0]
        raise FissuraError(f"The report is a web page. Name it like {stem}.html, and print that.")
    return place
