"""Who is asking, as the server knows it."""

import logging
from typing import NamedTuple

import streamlit as st

from fissura.errors import FissuraError
from fissura_dashboard.access import Role, read_access
from fissura_dashboard.sites import Site, access_at_start

log = logging.getLogger(__name__)


class Visitor(NamedTuple):
    """Without sign-in there is no name, and changes go under that of the server's account."""

    name: str | None
    role: Role | None
    by_oidc: bool = False


def visitor() -> Visitor:
    """The file is read each time, so that someone who is taken off a list is out at once."""
    if not (started := access_at_start()):
        return Visitor(None, "editor")
    try:
        access = read_access(str(Site.served().access))
    except FissuraError as error:
        log.error("%s", error)
        return Visitor(None, None)
    if started.proxy:
        # A proxy that adds its header to the browser's own leaves two.
        names = st.context.headers.get_all(started.proxy.header)
        name = names[0].strip() if len(names) == 1 else ""
        return Visitor(name or None, access.role(name))
    if not st.user.get("is_logged_in"):
        return Visitor(None, None, by_oidc=True)
    email = str(st.user.get("email") or "")
    # Some providers let people claim any address. Those that do not may leave the flag out.
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    return Visitor(email or str(st.user.get("sub")), access.role(email) if verified else None, True)


def edits() -> bool:
    return visitor().role == "editor"
