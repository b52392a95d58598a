"""What an MLflow run holds. Each product has one experiment, so its runs compare side by side."""

from contextlib import suppress
from typing import TYPE_CHECKING

import pandas as pd
from mlflow.entities import RunTag
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from cemcast.drift.episodes import Episode
from cemcast.events import Kind
from cemcast.registry.names import model_name
from cemcast.registry.tracking import Tracking
from cemcast.workspace.folder import Workspace

if TYPE_CHECKING:
    from cemcast.forecast.promotion.candidate import Candidate

MODEL_FOLDER = "model"


def log_candidate(
    tracking: Tracking,
    workspace: Workspace,
    candidate: Candidate,
    records: pd.DataFrame,
    reason: str,
) -> str:
    """Log a candidate with its model, evidence and plots, and give the run's id."""
    from cemcast.registry.packaging import save_model
    from cemcast.reports.candidate import candidate_plots
    from cemcast.reports.sheets import write_table

    forecaster, product = candidate.forecaster, candidate.forecaster.product
    tags = _tags("candidate", product, workspace, candidate.detail)
    tags |= {"verdict": candidate.verdict.value, "reason": reason}
    params = {
        **candidate.params,
        "data_hash": candidate.data_hash,
        "known_through": forecaster.known_through,
    }
    experiment = model_name(product, workspace.settings)
    with tracking.run(experiment, f"{workspace.day} {candidate.verdict}", tags) as (run_id, files):
        tracking.log(run_id, candidate.metrics, params)
        band = workspace.settings.product(product).band
        save_model(forecaster, list(records.columns), band, files / MODEL_FOLDER)
        for file, table in ("trials.csv", candidate.trials), ("errors.csv", candidate.errors):
            if len(table):
                write_table(table, files / file)
        for file, image in candidate_plots(candidate).items():
            (files / file).write_bytes(image)
    return run_id


def log_alert(tracking: Tracking, workspace: Workspace, episode: Episode, page: str) -> None:
    """Log an alert's Evidently page, unless an earlier run has already."""
    experiment = model_name(episode.product, workspace.settings)
    finished = f"tags.episode = '{episode.id}' and attributes.status = 'FINISHED'"
    if tracking.client.search_runs([tracking.experiment(experiment)], finished):
        return
    tags = _tags("alert", episode.product, workspace, episode.detail) | {"episode": episode.id}
    with tracking.run(experiment, f"{episode.opened_on} alert", tags) as (_, files):
        (files / "evidently.html").write_text(page, encoding="utf-8")


def show_verdict(tracking: Tracking, version: ModelVersion, verdict: str) -> None:
    """Change the verdict wherever MLflow shows it: on a version, and on the run that made it."""
    client, number, detail = tracking.client, str(version.version), version.tags["detail"]
    is_as_judged = verdict in (Kind.PROMOTED, Kind.WON)
    note = detail if is_as_judged else f"Now {verdict}. Its verdict was: {detail}"
    name = f"{version.tags['day']} {verdict}"
    tags = {"verdict": verdict, "mlflow.runName": name, "mlflow.note.content": note}
    with suppress(MlflowException):  # a run that was deleted shows nothing, and takes no tag
        client.log_batch(str(version.run_id), tags=[RunTag(*tag) for tag in tags.items()])
    client.update_model_version(version.name, number, note)
    client.set_model_version_tag(version.name, number, "verdict", verdict)  # last: marks it as done


def _tags(kind: str, product: str, workspace: Workspace, note: str) -> dict[str, str]:
    day = str(workspace.day)
    return {"kind": kind, "product": product, "as_of": day, "mlflow.note.content": note}
