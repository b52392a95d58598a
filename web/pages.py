"""Filling in the app's templates, and the one stylesheet and one script that they load."""

import secrets
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, PackageLoader

from cemcast import wording
from cemcast.records.labels import label, unit
from cemcast.reports.page import TEMPLATES
from cemcast.web.remedies import in_the_app

LARGEST_UPLOAD = 100 * 2**20  # bytes
# The tabs, by the first part of their paths.
NAVIGATION = {
    "": "Today",
    "cement": "Cements",
    "what-if": "What if",
    "lab": "Lab values",
    "journal": "Journal",
    "reports": "Reports",
    "models": "Models",
    "settings": "Settings",
}
_KINDS = {"app.css": "text/css", "app.js": "text/javascript", "icon.svg": "image/svg+xml"}
_REPORT_STYLES = ("page.css", "plant.css")


def _printed(value: object) -> object:
    """Markup, which is a subclass of str, is printed as it is."""
    return in_the_app(value) if type(value) is str else value


_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader("cemcast.web"), PackageLoader("cemcast.reports")]),
    finalize=_printed,
)
router = APIRouter(include_in_schema=False)


def render(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    """A page. What came of the last form is shown on it, unless only a script asked for it."""
    session = getattr(request.state, "session", None)
    is_read = session and request.headers.get("sec-fetch-dest") != "empty"
    shared = {
        "request": request,
        "site": request.app.state.site,
        "session": session,
        "user": session and session.user,
        "notice": session.take_notice() if session and is_read else None,
        "shown_forms": [],
        "once": secrets.token_urlsafe(12),
        "visit": None,
        "tab": None,
        "navigation": NAVIGATION,
        "assets": _assets_version(),
        "wording": wording,
        "in_the_app": in_the_app,
        "label": label,
        "unit": unit,
        "largest_upload": LARGEST_UPLOAD,
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | context), status)


@router.get("/app.css")
@router.get("/app.js")
@router.get("/icon.svg")
async def asset(request: Request) -> Response:
    """A browser may keep these, since the pages ask for them by what they hold."""
    name = request.url.path.lstrip("/")
    return Response(
        _asset(name), headers={"Cache-Control": "max-age=86400"}, media_type=_KINDS[name]
    )


@cache
def _asset(name: str) -> str:
    """All of the app's files of one kind. Its styles build on the report's."""
    ending = name[name.index(".") :]
    parts = [files("cemcast.reports.templates") / n for n in _REPORT_STYLES if n.endswith(ending)]
    own = (file for file in files("cemcast.web.static").iterdir() if file.name.endswith(ending))
    return "\n".join(p.read_text("utf-8") for p in [*parts, *sorted(own, key=lambda f: f.name)])


@cache
def _assets_version() -> str:
    return sha256("".join(map(_asset, _KINDS)).encode()).hexdigest()[:12]
