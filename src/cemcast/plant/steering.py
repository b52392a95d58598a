"""A plant's advice: what its view gives it to go by, and keeping what was given."""

import pandas as pd

from cemcast.advice.guidance import Grounds, Guidance, advice_rows
from cemcast.advice.result import Advice
from cemcast.advice.safe_target import SafeTarget
from cemcast.drift.episodes import Check
from cemcast.errors import first_line
from cemcast.plant.last_runs import NIGHTLY, last_runs
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView
from cemcast.workspace.told.advised import keep_advised


def guidance_of(product: ProductView) -> Guidance:
    """It raises nothing, so that a failure here costs no page its forecasts."""
    plant = product.plant
    try:
        given = plant.records, plant.as_of, plant.settings, product.forecasts, plant.lab
        return Grounds(*given, plant.journal, _doubt(plant)).guidance(product.name)
    except Exception as error:
        reason = f"Advice could not be worked out: {first_line(error).rstrip('.')}."
        advice = Advice(product.name, plant.as_of, product.aims.target, needs=(reason,))
        return Guidance(advice, SafeTarget(None), error=error)


def steered(plant: PlantView) -> list[ProductView]:
    """The products that are being made and have levers. The others' advice has no mill."""
    return [product for product in plant.products if product.aims.levers and not product.idle]


def rows_of(plant: PlantView) -> pd.DataFrame:
    return advice_rows(product.advice for product in steered(plant))


def keep_advice(plant: PlantView) -> None:
    """Note today's advice as given. The caller holds the workspace's lock."""
    if len(rows := rows_of(plant)):
        keep_advised(plant.stored.workspace, plant.stored.store, rows)


def require_advice(plant: PlantView) -> None:
    """Raise what kept any product from its advice."""
    for product in plant.products:
        if not product.idle and (error := product.guidance.error):
            raise error


def _doubt(plant: PlantView) -> str:
    """Why the plant's records can't be trusted to show that a cement is too strong."""
    alerts = [episode for episode in plant.episodes if episode.closed_on is None]
    if any(plant.settings.product(alert.product).reference for alert in alerts):
        return "the lab's reference cement has changed"
    if any(alert.check == Check.SILENCE for alert in alerts):
        return "a source is silent"
    workspace = plant.stored.workspace
    last_pull = workspace.state.last_pull
    answered = {last_pull[s.name] for s in plant.settings.source if s.name in last_pull}
    if len(answered) > 1:
        return "a source could not be read"
    has_failed = any(failure.flow == NIGHTLY for failure in last_runs(workspace).failures)
    is_unread = has_failed and plant.last_read < plant.as_of
    return "the last run failed, and today's records are unread" if is_unread else ""
