"""The folder that holds everything Fissura stores."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from fissura.errors import FissuraError

FORMAT = 1

HomeLike: TypeAlias = "Home | str | os.PathLike[str] | None"


@dataclass(frozen=True)
class Home:
    """In one that is `watched`, a table that goes missing is an outage, as when a mount drops."""

    path: Path
    watched: bool = False

    @classmethod
    def at(cls, home: HomeLike = None) -> "Home":
        """Open `home`, else `$FISSURA_HOME`, else `./fissura-data`. Nothing is created."""
        if isinstance(home, Home):
            return home
        place = os.fspath(home or os.environ.get("FISSURA_HOME") or "fissura-data")
        if "://" in place:
            raise FissuraError(f"{place}: the home must be a folder, not a URL.")
        path = Path(place).expanduser().resolve()
        if path.is_file():
            raise FissuraError(f"{place} is a file. The home must be a folder.")
        if any(marker.name != f"format-{FORMAT}" for marker in path.glob("tables/format-*")):
            raise FissuraError(f"{place} was written by a newer Fissura. Upgrade to open it.")
        return cls(path)

    def create(self) -> None:
        self.tables.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (self.tables / f"format-{FORMAT}").touch(exist_ok=False)

    @property
    def identity(self) -> str:
        """Of a home that has been created. A copy elsewhere has another."""
        made_ns = (self.tables / f"format-{FORMAT}").stat().st_mtime_ns
        return hashlib.sha256(f"{self.path} {made_ns}".encode()).hexdigest()[:12]

    @property
    def tables(self) -> Path:
        return self.path / "tables"

    @property
    def models(self) -> Path:
        return self.path / "models"

    @property
    def reports(self) -> Path:
        return self.path / "reports"

    @property
    def runs(self) -> Path:
        """Checkpoints of training runs and sweeps."""
        return self.path / "runs"
