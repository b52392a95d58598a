"""Lab values: what looks wrong or is held, what has changed, and what is withdrawn."""

from typing import Any

from fastapi import Response

from cemcast.errors import InputError
from cemcast.records.labels import label
from cemcast.web.forms import Done, Form, changes, start_run
from cemcast.web.queries import page_of, query_of, sample_url
from cemcast.web.screens.journal import add_entry
from cemcast.web.visits import Visit, Visiting, plant_router
from cemcast.wording import count
from cemcast.workspace.kept.journal import ResultWithdrawal, add_to_journal
from cemcast.workspace.logbook import WITHDRAWAL, Draft, entry_from

router = plant_router()

_PARTS = {"lab": "Suspect", "lab/changes": "Changes", "lab/withdrawn": "Withdrawn"}


@router.get("/lab")
def suspects(visit: Visiting) -> Response:
    """Rows without a date come first, since they are missing from the records altogether."""
    store, found = visit.view.stored.store, visit.view.findings
    found = found.sort_values("sampled_at", ascending=False, kind="stable", na_position="first")
    page = page_of(visit, found)
    stored = store.own_numbers(page.of(found))
    asked = {"held": store.held, "questions": store.joined.questions}
    return _page(visit, "lab_suspects.html", "lab", page=page, stored=stored, **asked)


@router.get("/lab/changes")
def corrections(visit: Visiting) -> Response:
    table, product = visit.view.corrections, query_of(visit).text("product")
    page = page_of(visit, table := (table[table["product"] == product] if product else table)[::-1])
    linked = visit.view.stored.store.are_of_samples(page.of(table))
    return _page(
        visit, "lab_changes.html", "lab/changes", page=page, product=product, linked=linked
    )


@router.get("/lab/withdrawn")
def withdrawn(visit: Visiting) -> Response:
    journal, results = visit.view.journal, visit.view.stored.store.withdrawn
    entries = sorted([*journal.withdrawals, *journal.result_withdrawals], key=lambda e: -e.number)
    return _page(
        visit,
        "lab_withdrawn.html",
        "lab/withdrawn",
        page=page_of(visit, entries),
        counts=results.entries["number"].value_counts(),
        singles=results.singles.set_index("number"),
    )


@changes(router, "/lab/accept")
def accept(visit: Visit, form: Form) -> Done:
    held = next((h for h in visit.view.stored.store.held if h.id == form.text("id")), None)
    if held is None:
        raise InputError("That is no longer held. Somebody has answered it, or the sheet has.")
    sample = [f"--sample={form.text('sample')}"] if form.text("sample") else []
    return start_run(visit, "Accepting what was held", "accept", *sample, held.id)


@changes(router, "/lab/withdraw-result")
def withdraw_result(visit: Visit, form: Form) -> Done:
    day, product, number = form.day("day", "day"), form.text("product"), form.text("id")
    draft = Draft(_reason(form), day, product=product, sample=number, result=form.text("column"))
    workspace = visit.plant.workspace_for_entry()
    entry = entry_from(draft, visit.view.stored.store, workspace.day)
    if not isinstance(entry, ResultWithdrawal) or entry.value != form.number("value", "value"):
        raise InputError("The lab has changed that value meanwhile. Look at it again.")
    entry = add_to_journal(workspace.root, entry)
    return Done(f"The {label(entry.column)} of sample {entry.sample_id} is withdrawn.")


@changes(router, "/lab/withdraw-period")
def withdraw_period(visit: Visit, form: Form) -> Done:
    first, last = form.day("date", "First day"), form.day("until", "Last day")
    if not (first and last):
        raise InputError("Give the first and the last day on which the faulty tests were made.")
    draft = Draft(_reason(form), first, last, WITHDRAWAL, form.text("product") or None)
    entry = add_entry(visit, draft)
    store = visit.view.stored.store.with_journal_of(visit.plant.workspace())
    results = count(int(store.withdrawn.entries["number"].eq(entry.number).sum()), "result")
    return Done(f"Withdrew {results}. Any of those days that come later are withdrawn too.")


def _reason(form: Form) -> str:
    if not (reason := form.text("reason")):
        raise InputError("Give the reason, since an auditor will ask for it.")
    return reason


def _page(visit: Visit, template: str, part: str, **context: Any) -> Response:
    context |= {"parts": _PARTS, "part": part, "sample_url": sample_url}
    return visit.page(template, title="Lab values", **context)
