"""The file through which a run says how far it has come."""

import logging
from pathlib import Path

import msgspec

from fissura.models.card import Epoch

log = logging.getLogger(__name__)

_FILE = "epochs.json"


def write(folder: Path, epochs: list[Epoch]) -> None:
    draft = folder / f"{_FILE}.part"
    draft.write_bytes(msgspec.json.encode(epochs))
    draft.replace(folder / _FILE)


def read(folder: Path) -> list[Epoch]:
    path = folder / _FILE
    return msgspec.json.decode(path.read_bytes(), type=list[Epoch]) if path.exists() else []


def show(epochs: list[Epoch], planned: int) -> None:
    log.info(
        "Epoch %d of %d: loss %.3f, validation accuracy %.3f",
        *(len(epochs), planned, epochs[-1].loss, epochs[-1].accuracy),
    )
