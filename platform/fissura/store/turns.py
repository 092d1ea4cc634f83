"""Letting a slow writer through among quick ones. Nothing depends on it for being right."""

import re
import time
import uuid

from fissura.store import places
from fissura.store.places import Place

_LONGEST_S = 120


class Turn:
    """A file in the folder that says when the turn ends. So a dead writer's runs out."""

    def __init__(self, folder: Place) -> None:
        self._file = folder / "_turn"
        self._own: bytes | None = None

    def of_another(self) -> bytes | None:
        """What another writer's turn says, while it lasts."""
        said = places.get(self._file) or b""
        if said == self._own or not (end := re.match(rb"\d+\.\d+", said)):
            return None
        return said if 0 < float(end[0]) - time.time() <= _LONGEST_S else None

    def wait(self) -> None:
        while self.of_another():
            time.sleep(0.01)

    def take(self, length_s: float) -> None:
        self.wait()
        self._own = f"{time.time() + min(length_s, _LONGEST_S)} {uuid.uuid4()}".encode()
        places.put(self._file, self._own, lasting=False)

    def end(self) -> None:
        if self._own and places.get(self._file) == self._own:
            self._file.unlink(missing_ok=True)
