"""The folder in which a run keeps its state."""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from fissura.errors import FissuraError
from fissura.store import places
from fissura.store.home import Home
from fissura.store.places import Place
from fissura.store.turns import Turn

_HELD_S, _RENEWED_S = 8, 1


@contextmanager
def run_folder(home: Home, name: str, identity: object) -> Iterator[Place]:
    """A folder that the same command finds again. It is removed once its run has succeeded."""
    digest = hashlib.sha256(msgspec.json.encode(identity)).hexdigest()
    folder = home.runs / f"{name}-{digest[:12]}"
    places.make_folder(folder)
    with _held(Turn(folder)):
        yield folder
    places.remove_folder(folder)


@contextmanager
def _held(turn: Turn) -> Iterator[None]:
    """S3 has no locks. A run that lives keeps renewing its turn, and a killed one's runs out."""
    found = turn.of_another()
    while now := turn.of_another():
        if now != found:
            raise FissuraError("The same run is under way in another process.")
        time.sleep(0.1)
    turn.take(_HELD_S)
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(_RENEWED_S):
            with suppress(OSError):
                turn.take(_HELD_S)

    (renewing := threading.Thread(target=renew, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        renewing.join(_HELD_S)
        with suppress(OSError):
            turn.end()
