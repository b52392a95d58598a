"""The nightly flow."""

from datetime import date
from pathlib import Path

from prefect import flow

from cemcast.flows.retrain import retrain
from cemcast.tasks.deployed import catching_up, is_caught_up, trigger_retrain
from cemcast.tasks.drift import check_drift
from cemcast.tasks.forecasts import issue_forecasts
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.records import pull_records
from cemcast.tasks.report import publish_report
from cemcast.tasks.run import plant_run, tell_of_crash
from cemcast.tasks.training import claim_models, products_due


@flow(persist_result=False, on_crashed=[tell_of_crash])
def nightly(plant: Path, as_of: date | None = None, file: str | None = None) -> Logbook:
    """Pull the lab's new results, check for drift, forecast, retrain if due, report and notify."""
    with plant_run("nightly", plant, as_of) as (workspace, logbook):
        if is_caught_up(workspace, logbook):
            return logbook
        with catching_up(workspace):
            records = pull_records(workspace, file, logbook)
            claim_models(workspace)
            alerts = check_drift(workspace, records, logbook)
            issue_forecasts(workspace, records, logbook)  # first: a failed retrain can't cost them
            with logbook.attempt("Retraining"):
                due = products_due(workspace, records, logbook)
                if due and not trigger_retrain(workspace, alerts, due, as_of, logbook):
                    logbook.include(retrain(plant, workspace.day, only_due=True, report=False))
            publish_report(workspace, records, logbook)
    return logbook
