"""Keep results on this machine: listen on loopback, answer only to our own name, and fetch nothing."""

import os
import sys
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval' blob:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
)


def on_loopback() -> bool:
    return st.get_option("server.address") in _LOOPBACK


def check_address() -> None:
    """Streamlit's own flags and environment variables must not expose results by the way."""
    if on_loopback():
        return
    address = st.get_option("server.address") or "every interface"
    if os.environ.get("EVALCORE_EXPOSE_RESULTS") != address:
        sys.exit(
            f"Not listening on {address}: anyone who can reach it could read every result and transcript.\n"
            "If you mean that, run `evalcore serve --expose-results-to-network HOST`."
        )
    print(f"Anyone who can reach {address} can read every result and transcript here.", file=sys.stderr)


def _hostname(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None


class Guard:
    """Refuses requests under a foreign name (DNS rebinding) or from a foreign page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.hosts = _LOOPBACK | {str(st.get_option("server.address")).lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or self._is_ours(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("Unknown host or origin.", status_code=403)(scope, receive, send)

    def _is_ours(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        return _hostname(f"//{host}") in self.hosts and origin in (None, f"http://{host}", f"https://{host}")
