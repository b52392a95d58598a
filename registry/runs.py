"""What an MLflow run holds. Each product has one experiment, so its runs compare side by side."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.forecast.promotion.candidate import Candidate
from cemcast.registry.packaging import save_model
from cemcast.registry.versions import MODEL_FOLDER, Registry
from cemcast.reports.candidate import candidate_plots
from cemcast.reports.sheets import write_table


def log_candidate(
    registry: Registry, candidate: Candidate, records: pd.DataFrame, reason: str
) -> str:
    """Log a candidate with its model, evidence and plots, and give the run's id."""
    workspace, forecaster = registry.workspace, candidate.forecaster
    tags = {
        "verdict": candidate.verdict.value,
        "reason": reason,
        "mlflow.note.content": candidate.detail,
    }
    params = {
        **candidate.params,
        "data_hash": candidate.data_hash,
        "known_through": forecaster.known_through,
    }
    name = f"{workspace.day} {candidate.verdict}"
    with _run(registry, forecaster.product, name, {"kind": "candidate", **tags}) as (run_id, files):
        registry.tracking.log(run_id, candidate.metrics, params)
        band = workspace.settings.product(forecaster.product).band
        save_model(forecaster, list(records.columns), band, files / MODEL_FOLDER)
        for file, table in ("trials.csv", candidate.trials), ("errors.csv", candidate.errors):
            if len(table):
                write_table(table, files / file)
        for file, image in candidate_plots(candidate).items():
            (files / file).write_bytes(image)
    return run_id


def log_alert(registry: Registry, episode: Episode, page: str) -> None:
    """Log an alert's Evidently page, unless a run that was cut short has already."""
    tracking = registry.tracking
    experiment = tracking.experiment(registry.name(episode.product))
    finished = f"tags.episode = '{episode.id}' and attributes.status = 'FINISHED'"
    if tracking.client.search_runs([experiment], finished):
        return
    tags = {"kind": "alert", "episode": episode.id, "mlflow.note.content": episode.detail}
    with _run(registry, episode.product, f"{episode.opened_on} alert", tags) as (_, files):
        (files / "evidently.html").write_text(page, encoding="utf-8")


@contextmanager
def _run(
    registry: Registry, product: str, name: str, tags: Mapping[str, str]
) -> Iterator[tuple[str, Path]]:
    tags = {"product": product, "as_of": str(registry.workspace.day), **tags}
    with registry.tracking.run(registry.name(product), name, tags) as opened:
        yield opened
