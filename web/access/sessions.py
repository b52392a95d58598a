"""Who is signed in. Sessions are kept in memory alone, so a restart signs everyone out."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from threading import Lock
from time import time

from starlette.requests import HTTPConnection
from starlette.responses import Response

from cemcast.web.access.policy import Policy
from cemcast.web.access.users import User, read_users

LIFETIME = timedelta(hours=12)  # a shift


@dataclass(frozen=True)
class Notice:
    """What came of a form, for the next page to show. A refusal has what was `typed` into it."""

    text: str
    refused_form: str = ""
    typed: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass
class Session:
    """One browser's login. Each of its forms carries the `secret`, which no other site can read."""

    user: User
    secret: str = field(default_factory=secrets.token_urlsafe, repr=False)
    began: float = field(default_factory=time)
    notice: Notice | None = None

    def take_notice(self) -> Notice | None:
        notice, self.notice = self.notice, None
        return notice


class Sessions:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._lock = policy, Lock()
        self._open: dict[str, Session] = {}

    def start(self, user: User, request: HTTPConnection, response: Response) -> None:
        """Sign a browser in, by giving it a cookie with the response."""
        key = secrets.token_urlsafe()
        with self._lock:
            self._open = {key: own for key, own in self._open.items() if not _has_expired(own)}
            self._open[key] = Session(user)
        is_secure = self._policy.scheme == "https"
        response.set_cookie(cookie_name(request), key, httponly=True, secure=is_secure)

    def of(self, request: HTTPConnection) -> Session | None:
        """A browser's session, which ends early when its user is removed or changed."""
        session = self._open.get(request.cookies.get(cookie_name(request), ""))
        if session is None or _has_expired(session):
            return None
        file = self._policy.users
        return None if file and read_users(file).get(session.user.name) != session.user else session

    def end(self, request: HTTPConnection, response: Response) -> None:
        with self._lock:
            self._open.pop(request.cookies.get(cookie_name(request), ""), None)
        response.delete_cookie(cookie_name(request))


def cookie_name(request: HTTPConnection) -> str:
    """Browsers send a cookie to every port of a host, so each app names its own by the port."""
    return f"cemcast-app-{request.url.port or 443}"


def _has_expired(session: Session) -> bool:
    return time() - session.began > LIFETIME.total_seconds()
