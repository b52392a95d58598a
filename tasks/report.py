"""Publishing the plant's page."""

import pandas as pd

from cemcast.drift.store import load_episodes, page_of
from cemcast.forecast.accuracy import score_issued
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import readiness
from cemcast.plant.view import PlantView
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.findings import gather
from cemcast.registry.versions import Champion, Registry
from cemcast.reports.plant.morning import render_plant
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace
from cemcast.workspace.issued import load_issued
from cemcast.workspace.store import load_cleaning_log, load_disputes


@step
def publish_report(workspace: Workspace, records: pd.DataFrame, logbook: Logbook) -> None:
    """Write `report.html`."""
    with logbook.attempt("Writing the report"):
        logbook.view = _view(workspace, records, logbook)
        write_atomically(workspace.report, render_plant(logbook.view))


def _view(workspace: Workspace, records: pd.DataFrame, logbook: Logbook) -> PlantView:
    registry, day, settings = Registry(workspace), workspace.day, workspace.settings
    products = dict(list(records.groupby("product")))
    histories: dict[str, History] = {}
    champions: dict[str, Champion] = {}
    forecasts, explanations = [], []
    for product, own in products.items():
        with logbook.attempt(f"Forecasting {product}"):
            histories[product] = registry.history(product)
            if champion := registry.champion(histories[product]):
                forecasts.append(champion.forecast(own, day))
                explanations.append(champion.forecaster.explain(own, day))
                champions[product] = champion
    episodes = load_episodes(workspace)
    findings = [load_cleaning_log(workspace), find_suspects(records, settings)]
    return PlantView(
        day,
        settings,
        records,
        readiness={p: readiness(own, p, day, settings) for p, own in products.items()},
        forecasts=_stacked(forecasts),
        explanations=_stacked(explanations),
        scored=score_issued(load_issued(workspace), records, settings),
        histories=histories,
        descriptions={p: champion.forecaster.description for p, champion in champions.items()},
        episodes=episodes,
        drift_pages={e: page_of(e) for e in episodes if (workspace.root / page_of(e)).exists()},
        findings=gather([*findings, *load_disputes(workspace)]),
        problems=logbook.problems,
    )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
