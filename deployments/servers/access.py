"""Who may use a server on this computer."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


@dataclass(frozen=True)
class Guard:
    """An app that refuses what another site's page sends through the user's browser."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if _is_from_another_site(Headers(scope=scope)):
            refusal = PlainTextResponse("Open the address that cemcast printed.", 403)
            answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)


def _is_from_another_site(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_local = host.partition(":")[0] in ("127.0.0.1", "localhost")  # on any port, for a tunnel
    return not is_local or headers.get("origin", f"http://{host}") != f"http://{host}"
