"""Who may use a server on this computer: those who know its token, and no other site's page."""

import base64
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_NOT_ADMITTED = (
    "Open the whole address that cemcast printed, which ends in ?token= and the token. If you set "
    "CEMCAST_SERVER_TOKEN, add that ending yourself."
)


@dataclass(frozen=True)
class Guard:
    """An app that passes on to another only the requests and web sockets that are allowed.

    A program sends the token as a bearer token, or as the password of any user. A browser brings
    it once in the address, and is given a cookie. With no token, the app has a login of its own.
    """

    app: ASGIApp
    token: str | None = field(repr=False)
    # Browsers send a cookie to every port of a host, so it is not the token and ends with us.
    _cookie: str = field(default_factory=secrets.token_urlsafe, repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._answer(HTTPConnection(scope))(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        if _is_from_another_site(request.headers):
            return _refusal(request, "Open the address that cemcast printed.", 403)
        if self.token is None:
            return self.app
        if request.scope["type"] == "http" and _same(request.query_params.get("token"), self.token):
            welcome = RedirectResponse(request.url.remove_query_params("token"), 303)
            welcome.set_cookie(_cookie_name(request), self._cookie, httponly=True, samesite="lax")
            return welcome
        has_cookie = _same(request.cookies.get(_cookie_name(request)), self._cookie)
        if has_cookie or _same(_sent_token(request.headers), self.token):
            return self.app
        return _refusal(request, _NOT_ADMITTED, 401)


def _is_from_another_site(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_local = host.partition(":")[0] in ("127.0.0.1", "localhost")  # on any port, for a tunnel
    return not is_local or headers.get("origin", f"http://{host}") != f"http://{host}"


def _cookie_name(request: HTTPConnection) -> str:
    """Name the cookie by the port that the browser uses, so that servers don't share one."""
    return f"cemcast-{request.url.port}"


def _sent_token(headers: Headers) -> str | None:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value
    try:
        return base64.b64decode(value).decode().partition(":")[2]
    except ValueError:
        return None


def _same(given: str | None, secret: str) -> bool:
    return given is not None and secrets.compare_digest(given.encode(), secret.encode())


def _refusal(request: HTTPConnection, text: str, status: int) -> ASGIApp:
    return PlainTextResponse(text, status) if request.scope["type"] == "http" else WebSocketClose()
