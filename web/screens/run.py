"""A run's progress, and what came of it."""

from fastapi import Response

from cemcast.web.forms import Done, Form, changes, journal_change, start_run
from cemcast.web.visits import AnyVisiting, Visit, plant_router

router = plant_router()


@router.get("/run")
def latest_run(visit: AnyVisiting) -> Response:
    runs = visit.plant.runs
    run = runs.latest()
    title = run.title if run else "Runs"
    return visit.page("run.html", title=title, tab="", run=run, lines=runs.lines())


@changes(router, "/run")
def run_now(visit: Visit, form: Form) -> Done:
    visit.plant.runs.require_idle()
    journal_change(visit, "Started a run.")
    return start_run(visit, "Reading the lab's records", "run")
