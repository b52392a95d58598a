"""Deciding on, training and registering candidates."""

import pandas as pd

from cemcast.drift.store import load_episodes
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.due import obstacle, retrain_reason
from cemcast.registry.runs import log_candidate
from cemcast.registry.shared import claim_name
from cemcast.registry.versions import Registry
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.folder import Workspace


@step
def claim_models(workspace: Workspace) -> None:
    """On a shared MLflow server, make sure that the plant's models are this workspace's."""
    if Registry(workspace).is_shared:
        claim_name(workspace)


@step
def products_due(workspace: Workspace, records: pd.DataFrame, logbook: Logbook) -> dict[str, str]:
    """The products whose retrain is due, each with the reason."""
    registry, episodes, due = Registry(workspace), load_episodes(workspace), {}
    for product, own in records.groupby("product"):
        with logbook.attempt(f"Loading the champion of {product}"):
            history = registry.history(product)
            champion = registry.champion(history)
            through = champion.forecaster.known_through if champion else None
            alerts = [e.opened_on for e in episodes if e.product == product and e.retrains]
            reason = retrain_reason(
                own, history, alerts, through, workspace.day, workspace.settings
            )
            if reason:
                due[product] = reason
    return due


@step
def retrain_product(
    workspace: Workspace, records: pd.DataFrame, product: str, reason: str, logbook: Logbook
) -> None:
    """Train a candidate, put it through the gate, and register it with its verdict."""
    registry, day, settings = Registry(workspace), workspace.day, workspace.settings
    history = registry.history(product)
    if why_not := obstacle(records, history, day, settings):
        logbook.notes.append(f"{product} was not retrained: {why_not}.")
        return
    workspace.remember("last_run", day)
    champion = registry.champion(history)
    reigning = champion.forecaster if champion else None
    candidate = train_candidate(records, history, reigning, day, settings)
    decision = registry.register(candidate, log_candidate(registry, candidate, records, reason))
    logbook.events.append(history.add(decision).events[-1])
