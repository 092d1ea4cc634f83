"""The file through which a run says how far it has come."""

import logging

import msgspec

from fissura.models.card import Epoch
from fissura.store import places
from fissura.store.places import Place

log = logging.getLogger(__name__)

_FILE = "epochs.json"


def write(folder: Place, epochs: list[Epoch]) -> None:
    places.put(folder / _FILE, msgspec.json.encode(epochs))


def read(folder: Place) -> list[Epoch]:
    return msgspec.json.decode(places.get(folder / _FILE) or b"[]", type=list[Epoch])


def show(epochs: list[Epoch], planned: int) -> None:
    log.info(
        "Epoch %d of %d: loss %.3f, validation accuracy %.3f",
        *(len(epochs), planned, epochs[-1].loss, epochs[-1].accuracy),
    )
