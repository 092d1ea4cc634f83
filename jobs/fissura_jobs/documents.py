"""Cards and results as JSON files that people can read."""

import msgspec

from fissura.store import places
from fissura.store.places import Place


def write_json(file: Place, document: object) -> None:
    places.make_folder(file.parent)
    places.put(file, msgspec.json.format(msgspec.json.encode(document)))
