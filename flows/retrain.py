"""The retrain flow."""

from datetime import date
from pathlib import Path

from prefect import flow

from cemcast.tasks.forecasts import issue_forecasts
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.records import stored_records
from cemcast.tasks.report import publish_report
from cemcast.tasks.run import plant_run, tell_of_crash
from cemcast.tasks.training import claim_models, products_due, retrain_product


@flow(persist_result=False, on_crashed=[tell_of_crash])
def retrain(
    plant: Path, as_of: date | None = None, only_due: bool = False, report: bool = True
) -> Logbook:
    """Put a candidate for each product through the gate, then forecast with the champions."""
    with plant_run("retrain", plant, as_of, tell=report) as (workspace, logbook):
        records = stored_records(workspace)
        claim_models(workspace)
        asked = dict.fromkeys(sorted(records["product"].unique()), "it was asked for")
        reasons = products_due(workspace, records, logbook) if only_due else asked
        for product, reason in reasons.items():
            with logbook.attempt(f"Retraining {product}"):
                retrain_product(workspace, records, product, reason, logbook)
        issue_forecasts(workspace, records, logbook)
        if report:
            publish_report(workspace, records, logbook)
    return logbook
