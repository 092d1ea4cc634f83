"""What `streamlit run` is given."""

import msgspec
import streamlit as st
from starlette.middleware import Middleware

from fissura_dashboard.app import main
from fissura_dashboard.gate import Gate
from fissura_dashboard.sites import Site, access_at_start

_access = access_at_start()

app = st.App(
    main,
    secrets={"auth": msgspec.to_builtins(_access.oidc)} if _access and _access.oidc else None,
    middleware=[Middleware(Gate, Site.served(), _access)],
)
