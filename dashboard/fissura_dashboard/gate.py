"""What every request passes before Streamlit sees it."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from fissura_dashboard.access import Access
from fissura_dashboard.sites import Site, is_loopback


class Gate:
    def __init__(self, app: ASGIApp, site: Site, access: Access | None) -> None:
        self._app, self._access = app, access
        # Should a user's text ever get through as markup, it still cannot fetch from elsewhere.
        self._policy = (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
            f"img-src 'self' data: blob: {site.tile_origin}; frame-ancestors 'self'"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = self._policy
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (
            why := refusal(self._access, scope["client"][0], Headers(scope=scope))
        ):
            app = PlainTextResponse(why, 403) if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, with_policy)


def refusal(access: Access | None, peer: str, headers: Headers) -> str | None:
    host = headers.get("host", "")
    # Streamlit refuses these too, but first looks up this machine's public address.
    if "origin" in headers and urlsplit(headers["origin"]).netloc != host:
        return "Pages of other sites may not use the dashboard."
    # Another site could point its own name at this address.
    if access is None and not (is_loopback(peer) and is_loopback(urlsplit(f"//{host}").hostname)):
        return "Without sign-in, the dashboard serves its own machine only."
    if access and access.proxy and not access.proxy.is_at(peer):
        return "Open the dashboard through its proxy."
    return None
