"""Who may see the pages, who may change things, and what proves who they are."""

from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from fissura.errors import FissuraError
from fissura.sheets.text import as_text

Role = Literal["viewer", "editor"]

_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Oidc(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """As `st.login` takes them. Whoever knows `cookie_secret` can pass for anyone."""

    server_metadata_url: _Text
    client_id: _Text
    client_secret: _Text
    redirect_uri: Annotated[str, msgspec.Meta(pattern="^https?://.+/oauth2callback$")]
    cookie_secret: Annotated[str, msgspec.Meta(min_length=32)]


class Proxy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Anyone can send `header`, so it is believed only from `addresses`."""

    header: _Text
    addresses: Annotated[list[str], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(ip_network(address).prefixlen == 0 for address in self.addresses):
            raise ValueError("give the proxy's own addresses, not all there are")

    def is_at(self, peer: str) -> bool:
        return any(ip_address(peer) in ip_network(address) for address in self.addresses)


class Access(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A list holds names, and patterns like `*@example.org` for everyone of one domain."""

    viewers: list[_Text] = []
    editors: list[_Text] = []
    oidc: Oidc | None = None
    proxy: Proxy | None = None

    def __post_init__(self) -> None:
        if (self.oidc is None) == (self.proxy is None):
            raise ValueError("it needs either an [oidc] or a [proxy] table")
        if not self.viewers and not self.editors:
            raise ValueError("it names no viewers and no editors")

    def role(self, name: str) -> Role | None:
        # Lowering other letters would make some of them ASCII, and so another person's name.
        name = name.lower() if name.isascii() else name
        own = {name, f"*@{name.rpartition('@')[2]}"} if "@" in name else {name}

        def among(names: list[str]) -> bool:
            return any(one in own or one.lower() in own for one in names)

        return "editor" if among(self.editors) else "viewer" if among(self.viewers) else None


def read_access(file: str) -> Access:
    try:
        return msgspec.toml.decode(as_text(Path(file).read_bytes(), file), type=Access)
    except (OSError, msgspec.DecodeError) as error:
        raise FissuraError(f"{file} cannot say who gets in: {error}") from error
