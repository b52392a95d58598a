"""The journal: what people have done, a form to add to it, and a way to take an entry back."""

from dataclasses import replace

from fastapi import Response

from cemcast.errors import InputError
from cemcast.plant.inquiries.what_if import settable
from cemcast.reports.journal import about_entry
from cemcast.reports.periodic.report import named
from cemcast.web.forms import Done, Form, changes
from cemcast.web.queries import page_of, query_of
from cemcast.web.visits import Visit, Visiting, plant_router
from cemcast.wording import mill_name
from cemcast.workspace.kept.journal import (
    Entry,
    EventKind,
    ResultWithdrawal,
    Withdrawal,
    add_to_journal,
    only_writer,
)
from cemcast.workspace.logbook import Draft, can_be_undone, entry_from, undoing

router = plant_router()

_KINDS = {
    EventKind.NOTE: "A note",
    EventKind.SET_POINT: "A set point was changed",
    EventKind.TRIAL: "A mill trial",
    EventKind.MATERIAL: "Another material",
    EventKind.MAINTENANCE: "Maintenance",
    EventKind.PRESS: "Work on the press",
    EventKind.SAND: "New standard sand",
    EventKind.LAB: "Another change in the lab",
}


@router.get("/journal")
def journal(visit: Visiting) -> Response:
    """The address may fill in the form, as a link to a planned trial does."""
    view = visit.view
    mills = sorted(view.records["mill"].dropna().unique()) if "mill" in view.records else []
    return visit.page(
        "journal.html",
        title="Journal",
        page=page_of(visit, view.journal.entries[::-1]),
        given=query_of(visit),
        kinds=_KINDS,
        mills={mill: mill_name(mill) for mill in mills},
        inputs={column: named(column) for column in settable(view)},
        about_entry=about_entry,
        can_be_undone=can_be_undone,
    )


@changes(router, "/journal/log")
def log(visit: Visit, form: Form) -> Done:
    kind, column, value = form.text("kind"), form.text("input"), form.text("value")
    if not form.text("text"):
        raise InputError("Say what happened.")
    if bool(column) != bool(value) or (kind == EventKind.SET_POINT and not column):
        raise InputError("A set point needs both its input and its new value.")
    days = form.day("date", "First day"), form.day("until", "Last day")
    place = form.text("product") or None, form.text("mill") or None
    draft = Draft(form.text("text"), *days, kind, *place)
    if column:
        kind = EventKind.SET_POINT if kind == EventKind.NOTE else kind
        draft = replace(draft, kind=kind, set_points=[f"{column}={value}"])
    return Done(f"Entry {add_entry(visit, draft).number} is in the journal.", visit.url("journal"))


@changes(router, "/journal/undo")
def undo(visit: Visit, form: Form) -> Done:
    number, workspace = int(form.number("number", "Entry") or 0), visit.plant.workspace_for_entry()
    store = visit.view.stored.store
    with only_writer(workspace.root):  # lest two people both undo it
        entry = undoing(
            number, form.text("reason"), store.with_journal_of(workspace), workspace.day
        )
        add_to_journal(workspace.root, entry)
    if isinstance(store.journal.numbered.get(number), Withdrawal | ResultWithdrawal):
        return Done("Restored. What was withdrawn counts again, and the journal keeps both steps.")
    return Done(f"Entry {number} no longer counts. It stays in the journal.")


def add_entry(visit: Visit, draft: Draft) -> Entry:
    workspace = visit.plant.workspace_for_entry()
    entry = entry_from(draft, visit.view.stored.store, workspace.day)
    return add_to_journal(workspace.root, entry)
