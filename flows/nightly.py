"""The nightly flow."""

from datetime import date
from pathlib import Path

from prefect import flow

from cemcast.flows.retrain import retrain
from cemcast.tasks.drift import check_drift
from cemcast.tasks.forecasts import issue_forecasts
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.records import pull_records
from cemcast.tasks.report import publish_report
from cemcast.tasks.training import products_due
from cemcast.workspace.folder import locked_workspace


@flow(persist_result=False)
def nightly(plant: Path, as_of: date | None = None, file: str | None = None) -> Logbook:
    """Pull the lab's new results, check for drift, forecast, retrain if due, and report."""
    logbook = Logbook()
    with locked_workspace(plant, as_of) as workspace:
        records = pull_records(workspace, file, logbook)
        check_drift(workspace, records, logbook)
        issue_forecasts(workspace, records, logbook)  # first: a failed retrain can't cost them
        if products_due(workspace, records, logbook):
            with logbook.attempt("Retraining"):
                logbook.include(retrain(plant, workspace.day, only_due=True, report=False))
        publish_report(workspace, records, logbook)
    return logbook.close()
