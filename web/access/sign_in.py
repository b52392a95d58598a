"""Signing in, with a name and a password or with the app's token, and signing out."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi import Form as Field
from fastapi.responses import RedirectResponse

from cemcast.web.access.attempts import PAUSE_MINUTES, Attempts
from cemcast.web.access.gate import SIGN_IN, token_holder
from cemcast.web.access.policy import Policy
from cemcast.web.access.sessions import cookie_name
from cemcast.web.access.users import user_with_password
from cemcast.web.forms import Form, local_path, with_own_form
from cemcast.web.pages import render

router = APIRouter(include_in_schema=False)
Text = Annotated[str, Field()]


@router.get(SIGN_IN)
def sign_in_page(request: Request, next: str = "/") -> Response:
    has_ended = cookie_name(request) in request.cookies and not request.state.session
    return _page(request, next, has_ended=has_ended)


@router.post(SIGN_IN)
def sign_in(request: Request, name: Text = "", password: Text = "", next: Text = "/") -> Response:
    policy: Policy = request.app.state.policy
    attempts: Attempts = request.app.state.attempts
    name, address = name.strip(), request.client.host if request.client else ""
    with attempts.one_at_a_time:
        if not attempts.allows(name, address):
            wait = f"There were too many wrong tries. Wait {PAUSE_MINUTES} minutes, and try again."
            return _page(request, next, 429, name, wait)
        if policy.users:
            user = user_with_password(policy.users, name, password)
        else:
            user = token_holder(policy, password.strip().rpartition("token=")[2])
        if user is None:
            attempts.count_failure(name, address)
            wrong = "The name or the password is wrong." if policy.users else "The token is wrong."
            return _page(request, next, 401, name, wrong)
    welcome = RedirectResponse(local_path(next, "/"), 303)
    request.app.state.sessions.start(user, request, welcome)
    return welcome


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    async def leave(_: Form) -> Response:
        request.app.state.sessions.end(request, farewell := RedirectResponse(SIGN_IN, 303))
        return farewell

    return await with_own_form(request, leave)


def _page(
    request: Request,
    next: str,
    status: int = 200,
    name: str = "",
    error: str = "",
    has_ended: bool = False,
) -> Response:
    typed = {"next": next, "name": name, "error": error, "has_ended": has_ended}
    is_named = bool(request.app.state.policy.users)
    return render(request, "sign_in.html", status, title="Sign in", is_named=is_named, **typed)
