"""Where the workers of a run find each other: in its folder, which is all that they share.

Torch's own meeting points need a disk in common, or listen on every network interface.
"""

import hashlib
import time
from datetime import timedelta

import torch.distributed as distributed

from fissura.store import places
from fissura.store.places import Place

_PATIENCE = timedelta(minutes=10)


class Meeting(distributed.Store):  # type: ignore[name-defined,misc]
    def __init__(self, folder: Place, name: str) -> None:
        super().__init__()
        self._folder, self._name = folder, name

    def set(self, key: str, value: bytes | str) -> None:
        places.put(self._file(key), value.encode() if isinstance(value, str) else value, False)

    def get(self, key: str) -> bytes:
        self.wait([key])
        return self._file(key).read_bytes()

    def check(self, keys: list[str]) -> bool:
        return all(self._file(key).exists() for key in keys)

    def wait(self, keys: list[str], timeout: timedelta = _PATIENCE) -> None:
        deadline = time.monotonic() + timeout.total_seconds()
        while not self.check(keys):
            if time.monotonic() > deadline:
                raise RuntimeError("The other workers did not come.")
            time.sleep(0.05)

    def clone(self) -> "Meeting":
        return self

    def _file(self, key: str) -> Place:
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
