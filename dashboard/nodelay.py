"""Send each WebSocket message at once. Streamlit's socket leaves Nagle's algorithm on, at up to 40 ms a click."""

import socket
from contextlib import suppress

from starlette.types import ASGIApp, Receive, Scope, Send


class NoDelay:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            # ASGI offers no way to the connection. If uvicorn closes this one, clicks only get slower.
            with suppress(AttributeError, OSError):
                connection = receive.__self__.transport.get_extra_info("socket")  # type: ignore[attr-defined]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await self.app(scope, receive, send)
