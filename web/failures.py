"""The answer to a request that can't be met: a page that says why, or JSON for a program."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from cemcast.errors import InputError, first_line
from cemcast.web.access.gate import API
from cemcast.web.pages import render
from cemcast.web.visits import Visit, site_of

_TITLES = {403: "That is not allowed", 404: "There is no such page", 500: "Something went wrong"}


def answer_failure(request: Request, error: Exception) -> Response:
    status, text = _status_and_text(error)
    if isinstance(error, HTTPException) and status == HTTPStatus.SEE_OTHER and error.headers:
        return RedirectResponse(error.headers["Location"], status)
    if request.url.path.startswith(API):
        return JSONResponse({"detail": text}, status)
    context = {"title": _TITLES.get(status, "This can't be shown"), "text": text}
    if plant := site_of(request).plants.get(request.path_params.get("plant", "")):
        return Visit(request, plant).page("failure.html", status, **context)
    return render(request, "failure.html", status, **context)


def _status_and_text(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case InputError():
            return HTTPStatus.UNPROCESSABLE_CONTENT, str(error)
        case RequestValidationError():
            first = error.errors()[0]
            place = " ".join(map(str, first["loc"]))
            return HTTPStatus.UNPROCESSABLE_CONTENT, f"{place}: {first['msg']}."
    text = f"cemcast failed: {first_line(error)}. The details are where the app was started."
    return HTTPStatus.INTERNAL_SERVER_ERROR, text
