"""Cards and results as JSON files that people can read."""

from pathlib import Path

import msgspec


def write_json(path: Path, document: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.format(msgspec.json.encode(document)))
