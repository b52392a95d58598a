"""Today: the verdict, each mill with its advice, the concerns, and bringing in newer records."""

from typing import Any

from fastapi import Response

from cemcast.advice.result import MillAdvice
from cemcast.errors import InputError
from cemcast.plant.concerns import assessing
from cemcast.reports import accuracy
from cemcast.reports.advice import instruction
from cemcast.reports.plant import morning, verdict
from cemcast.reports.plant.steering import steering_blocks
from cemcast.reports.plant.today import mills_today
from cemcast.web.forms import Done, Form, changes, journal_change, start_run
from cemcast.web.plants import Look
from cemcast.web.visits import Visit, Visiting, plant_router
from cemcast.wording import capital, mill_name
from cemcast.workspace.kept.journal import EventKind, PlantEvent, add_to_journal, only_writer
from cemcast.workspace.setup import is_demo
from cemcast.workspace.uploads import take_in

router = plant_router()

# The screen that says more about a concern, by the emailed page's section for it.
_DETAILS = {"cells": "lab", "models": "models"}


@router.get("/")
def today(visit: Visiting) -> Response:
    return visit.page(
        "today_screen.html",
        title="Today",
        plant=visit.view,
        assessment=visit.assessment,
        is_demo=is_demo(visit.plant.root),
        details=_DETAILS,
        verdict=verdict,
        accuracy=accuracy,
        mill_name=mill_name,
        **visit.look.once(parts_of_today),
    )


def parts_of_today(look: Look) -> dict[str, Any]:
    current = [product for product in look.view.products if not product.idle]
    current.sort(key=lambda product: not product.aims.levers)  # those with advice come first
    return {
        "today": [(product, list(mills_today(product, look.assessment))) for product in current],
        "steering": {product.name: list(steering_blocks(product)) for product in current},
        "states": {product.name: morning.product_state(product) for product in current},
        "freshness": morning.freshness_of(look.view),
    }


@changes(router, "/acknowledge")
def acknowledge(visit: Visit, form: Form) -> Done:
    """It needs the workspace's lock only for a concern that no run has noted yet."""
    given = form.text("concern"), form.text("note")
    seen = next((c for c in visit.assessment.concerns if c.id == form.text("concern")), None)
    if seen is None or seen.occasion != form.text("occasion"):
        raise InputError("That concern has changed or ended since you saw it. Look again.")
    visit.plant.workspace_for_entry()
    if assessing.is_on_record(visit.view, seen.id):
        assessing.acknowledge(visit.view, *given)
    else:
        with visit.plant.writing():
            assessing.acknowledge(visit.plant.look().view, *given)
    return Done(f"Acknowledged: {seen.title}. It stays here, and comes back if it worsens.")


@changes(router, "/done")
def follow_advice(visit: Visit, form: Form) -> Done:
    """Log the advised set points, if they are still the ones that the person saw."""
    workspace = visit.plant.workspace_for_entry()
    with only_writer(workspace.root):  # so that of two people at once, the second is told
        product = visit.product(form.text("product"))
        mill = next((own for own in product.advice.mills if own.mill == form.text("mill")), None)
        if mill is None or mill.is_hold or _in_words(mill) != form.text("advice"):
            raise InputError(
                "Nothing was logged, since the advice for that mill has changed. Somebody may have "
                "logged it already. If you have made a change, enter it in the journal."
            )
        entry = PlantEvent(
            day=workspace.day,
            date=workspace.day,
            kind=EventKind.SET_POINT,
            text=f"Followed the advice to {instruction(mill)}.",
            product=product.name,
            mill=mill.mill or None,
            set_points={own.lever.column: own.advised for own in mill.set_points if own.move},
        )
        add_to_journal(workspace.root, entry)
    place = ", ".join(filter(None, [product.name, mill_name(mill.mill)]))
    return Done(f"Logged for {place}: {instruction(mill)}.")


@changes(router, "/upload", upload=True)
def upload(visit: Visit, form: Form) -> Done:
    file = form.file("file")
    visit.plant.runs.require_idle()
    with visit.plant.writing() as workspace:
        path, is_at_source = take_in(workspace, file.filename or "", file.file)
        journal_change(visit, f"Uploaded {path.name}.")
    return start_run(visit, f"Reading {path.name}", "run", *([] if is_at_source else [str(path)]))


def _in_words(mill: MillAdvice) -> str:
    return f"{capital(instruction(mill))}."
