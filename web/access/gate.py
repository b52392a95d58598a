"""What every request passes before any route sees it, and before its body is read."""

from dataclasses import dataclass
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cemcast.web.access.policy import TOKEN_VARIABLE, Policy
from cemcast.web.access.sessions import Sessions
from cemcast.web.access.users import Role, User
from cemcast.workspace.kept.journal import author

SIGN_IN = "/sign-in"
PUBLIC = (SIGN_IN, "/app.css", "/app.js", "/icon.svg")
API = "/api/"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Gate:
    """Passes on the requests of those who are signed in, with their `session` in the state."""

    app: ASGIApp
    policy: Policy
    sessions: Sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        else:
            await self._answer(HTTPConnection(scope))(scope, receive, send_with_headers)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        path = request.scope["path"]
        if request.url.scheme != self.policy.scheme:
            return PlainTextResponse(
                f"Open the app at {self.policy.url}. If you did, its proxy must have the address "
                "in --proxy, and send X-Forwarded-Proto.",
                403,
            )
        if _is_from_another_site(request):
            return PlainTextResponse("The app takes no requests from another site's page.", 403)
        if path == "/" and (user := token_holder(self.policy, request.query_params.get("token"))):
            self.sessions.start(user, request, welcome := RedirectResponse("/", 303))
            return welcome
        request.state.session = self.sessions.of(request)
        if request.state.session or path in PUBLIC:
            return self.app
        if path.startswith(API):
            return self.app if self._has_token(request) else _no_token()
        wanted = f"{path}?{request.url.query}".rstrip("?")
        is_page = request.scope["method"] == "GET" and "token" not in request.query_params
        return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted if is_page else '/'})}", 303)

    def _has_token(self, request: HTTPConnection) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.policy.is_token(token)


def token_holder(policy: Policy, token: str | None) -> User | None:
    """Whoever started the app, if this is its token and it has no named users."""
    is_admitted = token and not policy.users and policy.is_token(token)
    return User(author(), Role.EDITOR) if is_admitted else None


def _is_from_another_site(request: HTTPConnection) -> bool:
    """Another site may link to a page, and do nothing else. So may another port of this host."""
    headers, own = request.headers, f"{request.url.scheme}://{request.url.netloc}"
    is_link = request.scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return headers.get("origin", own) != own or (is_foreign and not is_link)


def _no_token() -> JSONResponse:
    detail = f"Send the header `Authorization: Bearer TOKEN`. {TOKEN_VARIABLE} sets the token."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
