"""The app, put together."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from cemcast import __version__
from cemcast.errors import InputError
from cemcast.web import pages
from cemcast.web.access import sign_in
from cemcast.web.access.attempts import Attempts
from cemcast.web.access.gate import API, Gate
from cemcast.web.access.policy import Policy
from cemcast.web.access.sessions import Sessions
from cemcast.web.api import routes
from cemcast.web.failures import answer_failure
from cemcast.web.plants import plants_in
from cemcast.web.screens import (
    cement,
    first_start,
    fleet,
    journal,
    lab,
    models,
    reports,
    run,
    sample,
    settings,
    today,
    what_if,
)
from cemcast.web.visits import Site

LARGEST_REQUEST = 2 * 2**20  # but for an upload
_ROUTERS = (
    pages.router,
    sign_in.router,
    fleet.router,
    today.router,
    run.router,
    cement.router,
    sample.router,
    what_if.router,
    lab.router,
    journal.router,
    reports.router,
    models.router,
    settings.router,
    first_start.router,
    routes.router,
)


def create_app(
    roots: Sequence[Path],
    policy: Policy,
    as_of: date | None = None,
    links: Mapping[str, str] | None = None,
) -> FastAPI:
    """The app for these plants' folders, which need not exist yet."""
    sessions = Sessions(policy)
    app = FastAPI(
        title="cemcast",
        version=__version__,
        openapi_url=f"{API}openapi.json",
        docs_url=None,  # these two pages would load their scripts from the internet
        redoc_url=None,
        max_body_size=LARGEST_REQUEST,
        middleware=[
            Middleware(TrustedHostMiddleware, policy.hosts, www_redirect=False),
            Middleware(Gate, policy, sessions),
        ],
    )
    app.state.site = Site(plants_in(roots, as_of), links or {})
    app.state.policy, app.state.sessions, app.state.attempts = policy, sessions, Attempts()
    for kind in HTTPException, RequestValidationError, InputError, Exception:
        app.add_exception_handler(kind, answer_failure)
    for router in _ROUTERS:
        app.include_router(router)
    return app
