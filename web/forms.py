"""The one way in which a form changes anything.

The sender must be an editor, and the form one of this app's own. What it does is done once however
often it is sent, and is signed with the sender's name. The browser then goes to a page that shows
what came of it; after an `InputError` that is the form again, with the error and what was typed.
"""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date
from math import isfinite
from typing import Annotated

from anyio import Lock
from cachetools import LRUCache
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.background import BackgroundTask
from starlette.datastructures import FormData, UploadFile

from cemcast.errors import InputError
from cemcast.records.parsing.set_points import typed_value
from cemcast.web.access.sessions import Notice, Session
from cemcast.web.pages import LARGEST_UPLOAD
from cemcast.web.visits import Visit, any_visit, set_up_visit
from cemcast.workspace.kept.journal import Deed, add_to_journal, sign_as

MOST_FIELDS = 5000
_REMEMBERED_FORMS = 2000


@dataclass(frozen=True)
class Done:
    """A sentence on what was done, and the page to show it on. That is the form's by default."""

    text: str = ""
    to: str | None = None


@dataclass(frozen=True)
class Form:
    """What a person typed. A field that is left blank or is missing has no value."""

    data: FormData

    def text(self, name: str) -> str:
        value = self.data.get(name, "")
        return value.strip() if isinstance(value, str) else ""

    def number(self, name: str, label: str) -> float | None:
        """A number, with a decimal point or a decimal comma."""
        return typed_number(self.text(name), label)

    def value(self, name: str, label: str, column: str) -> float | None:
        """A value of one of the lab's columns, in our unit. An impossible one is refused."""
        text = self.text(name)
        return typed_value(text, column, f'{label}: "{text}"') if text else None

    def day(self, name: str, label: str) -> date | None:
        try:
            return date.fromisoformat(text) if (text := self.text(name)) else None
        except ValueError:
            raise InputError(f'{label}: "{text}" is not a date. Write it as YYYY-MM-DD.') from None

    def file(self, name: str) -> UploadFile:
        if not (isinstance(file := self.data.get(name), UploadFile) and file.filename):
            raise InputError("Choose a file first.")
        return file

    @property
    def typed(self) -> dict[str, list[str]]:
        return {n: [v for v in self.data.getlist(n) if isinstance(v, str)] for n in self.data}


type Action = Callable[[Visit, Form], Done]


@dataclass
class _Submission:
    lock: Lock
    done: Done | None = None


_submissions = LRUCache[object, _Submission](_REMEMBERED_FORMS)


def typed_number(text: str, label: str) -> float | None:
    try:
        number = float(text.replace(",", ".").replace("−", "-")) if text else None
    except ValueError:
        number = float("nan")
    if number is not None and not isfinite(number):
        raise InputError(f'{label}: "{text}" is not a number. Write it as in 52.5, with no unit.')
    return number


def changes(
    router: APIRouter, path: str, *, upload: bool = False, before_set_up: bool = False
) -> Callable[[Action], Action]:
    """Make a function the action of the forms that post to a path of a plant's router."""
    visiting = Depends(any_visit if before_set_up else set_up_visit)

    def register(action: Action) -> Action:
        async def receive(visit: Annotated[Visit, visiting]) -> Response:
            if not visit.user.can_edit:
                raise HTTPException(403, "You may read these pages, but not change anything.")
            return await with_own_form(visit.request, lambda form: _answer(action, visit, form))

        size = LARGEST_UPLOAD if upload else None
        router.post(path, name=action.__name__, max_body_size=size)(receive)
        return action

    return register


async def with_own_form(
    request: Request, answer: Callable[[Form], Awaitable[Response]]
) -> Response:
    """Read a posted form, which must come from a page that this session was shown."""
    session: Session = request.state.session
    async with request.form(max_files=1, max_fields=MOST_FIELDS) as data:
        form = Form(data)
        if not secrets.compare_digest(form.text("_secret").encode(), session.secret.encode()):
            raise HTTPException(
                403, "This form is from before you last signed in. Open its page again."
            )
        return await answer(form)


def journal_change(visit: Visit, text: str) -> None:
    """Note a change that has no entry of its own in the journal, such as an upload."""
    workspace = visit.plant.workspace_for_entry()
    add_to_journal(workspace.root, Deed(day=workspace.day, text=text))


def start_run(visit: Visit, title: str, *command: str) -> Done:
    """Start a slow command in a process of its own, and send the browser to watch it."""
    visit.plant.runs.start(title, visit.user.name, command)
    return Done(to=visit.url("run"))


def local_path(given: str, otherwise: str) -> str:
    """An address that a browser gave, if it is within this app."""
    is_local = given.startswith("/") and given[1:2] not in ("/", "\\") and given.isprintable()
    return given if is_local else otherwise


async def _answer(action: Action, visit: Visit, form: Form) -> Response:
    back = local_path(form.text("_back"), visit.url())
    submission = _submissions.setdefault(_identity(visit, form), _Submission(Lock()))
    try:
        async with submission.lock:  # a second click waits for the first, and gets its answer
            if submission.done is None:
                with sign_as(visit.user.name):
                    submission.done = await run_in_threadpool(action, visit, form)
    except (InputError, OSError) as error:  # such as a full disk
        visit.session.notice = Notice(str(error), form.text("_form") or "?", form.typed)
        return RedirectResponse(back, 303)
    visit.session.notice = Notice(submission.done.text) if submission.done.text else None
    update = BackgroundTask(visit.plant.update_page)
    return RedirectResponse(submission.done.to or back, 303, background=update)


def _identity(visit: Visit, form: Form) -> int:
    """The same for the same form of the same page with the same values. `_once` names the page."""
    fields = (
        (name, value if isinstance(value, str) else (value.filename, value.size))
        for name, value in form.data.multi_items()
    )
    return hash((visit.request.url.path, *fields))
