"""Where the pages are served, and with what from outside."""

import os
import re
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address

import msgspec

from fissura.errors import FissuraError
from fissura_dashboard.access import Access, read_access

_VARIABLE = "FISSURA_SITE"


@dataclass(frozen=True)
class Site:
    """`access` is the file that says who gets in. `map_tiles` is a URL with {z}, {x} and {y}."""

    address: str = "127.0.0.1"
    access: str | None = None
    map_tiles: str | None = None
    map_credit: str | None = None

    def check(self) -> None:
        try:
            ip_address(self.address)
        except ValueError as error:
            raise FissuraError(f"{self.address!r} is not an IP address.") from error
        if self.access:
            read_access(self.access)
        elif not is_loopback(self.address):
            raise FissuraError(
                f"On {self.address}, other machines could read and change everything. "
                "Say who may sign in with --access FILE, which docs/dashboard.md describes."
            )
        tiles = self.map_tiles
        if tiles and not (self.tile_origin and all(f"{{{n}}}" in tiles for n in "zxy")):
            raise FissuraError("Give the map's tiles like https://tiles.example/{z}/{x}/{y}.png.")

    @property
    def tile_origin(self) -> str:
        origin = re.match(r"https?://[\w.:-]+(?=/)", self.map_tiles or "")
        return origin[0] if origin else ""

    @property
    def environment(self) -> dict[str, str]:
        return {_VARIABLE: msgspec.json.encode(self).decode()}

    @classmethod
    def served(cls) -> "Site":
        """The one that this server was started with."""
        return msgspec.json.decode(os.environ.get(_VARIABLE, "{}"), type=cls)


@cache
def access_at_start() -> Access | None:
    """How people sign in stays as the server was started. Only its lists are read again."""
    return read_access(file) if (file := Site.served().access) else None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False
