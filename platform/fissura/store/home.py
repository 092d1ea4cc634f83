"""The folder, on a disk or in S3, that holds everything Fissura stores."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from fissura.errors import FissuraError
from fissura.store import places
from fissura.store.buckets import S3Path
from fissura.store.places import Place

FORMAT = 1
_MARKER = f"format-{FORMAT}"
UNFINISHED = "unfinished-copy"

HomeLike: TypeAlias = "Home | str | os.PathLike[str] | S3Path | None"


@dataclass(frozen=True)
class Home:
    """In one that is `watched`, a table that goes missing is an outage, as when a mount drops."""

    path: Place
    watched: bool = False

    @classmethod
    def at(cls, home: HomeLike = None) -> "Home":
        """Open `home`, else `$FISSURA_HOME`, else `./fissura-data`. Nothing is created."""
        if isinstance(home, Home):
            return home
        path = cls.place(home)
        names = places.names(path / "tables")
        if not names and path.is_file():
            raise FissuraError(f"{path} is a file. The home must be a folder.")
        if not names and isinstance(path, S3Path) and not path.bucket.exists():
            raise FissuraError(f"There is no bucket {path.bucket}. Make it first.")
        if UNFINISHED in names:
            raise FissuraError(f"{path} is a copy that was cut short. Run its command again.")
        if other := [name for name in names if name.startswith("format-") and name != _MARKER]:
            raise FissuraError(
                f"{path} was written by a newer Fissura, in {max(other)}. "
                f"This one reads {_MARKER}. Upgrade to open it."
            )
        return cls(path)

    @staticmethod
    def place(home: HomeLike = None) -> Place:
        if isinstance(home, Home):
            return home.path
        path = places.at(home or os.environ.get("FISSURA_HOME") or "fissura-data")
        return path.expanduser().resolve() if isinstance(path, Path) else path

    def create(self) -> None:
        if not self.exists():
            places.make_folder(self.tables)
            places.put(self.tables / _MARKER, b"")

    def exists(self) -> bool:
        return (self.tables / _MARKER).exists()

    @property
    def tables(self) -> Place:
        return self.path / "tables"

    @property
    def models(self) -> Place:
        return self.path / "models"

    @property
    def reports(self) -> Place:
        return self.path / "reports"

    @property
    def runs(self) -> Place:
        """Checkpoints of training runs and sweeps."""
        return self.path / "runs"
