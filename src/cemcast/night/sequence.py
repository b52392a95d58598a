"""The order of a night's steps, for the flows and the backtest alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Protocol

from cemcast.drift.episodes import Episode
from cemcast.events import Event
from cemcast.forecast.promotion.due import obstacle
from cemcast.learning.cores import started_ahead
from cemcast.night import steps
from cemcast.night.borrowing import borrow_model, may_borrow
from cemcast.night.plant_day import PlantDay, ProductDay

# Is offered the products that tonight's alerts made due, and says whether it has them retrained.
HandOver = Callable[[Sequence[str]], bool]


class Attempt(Protocol):
    """Runs a step under a name. It gives None for a step that failed, if it goes on at all."""

    def __call__[**P, R](
        self, name: str, step: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R | None: ...


def directly[**P, R](name: str, step: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """The `Attempt` that calls the step and lets any failure stop the night."""
    return step(*args, **kwargs)


@dataclass(frozen=True)
class Night:
    """What the steps made. A product whose champion could not be loaded is left out."""

    products: Mapping[str, ProductDay]
    baselines: Mapping[str, date]  # each champion's last training day, before any retrain
    episodes: tuple[Episode, ...]  # all of them, open or closed
    alerts: tuple[Episode, ...] = ()  # those that opened tonight
    notes: tuple[str, ...] = ()

    @property
    def events(self) -> list[Event]:
        verdicts = [event for product in self.products.values() for event in product.events]
        return [*(alert.event for alert in self.alerts), *verdicts]


def run_night(plant: PlantDay, attempt: Attempt, hand_over: HandOver = lambda _: False) -> Night:
    """Check for drift, forecast, retrain what is due, and forecast again with any new champion."""
    night = _load_champions(plant, attempt)
    if episodes := attempt("The drift check", plant.check_drift, night.baselines):
        night = replace(night, episodes=episodes, alerts=episodes[len(night.episodes) :])
    night = _forecast(plant, night, attempt)  # first, so that a failed retrain can't cost them
    due = _due(plant, night, attempt)
    drifted = sorted({alert.product for alert in night.alerts if alert.retrains} & set(due))
    is_handed_over = attempt("Starting the drift trigger", hand_over, drifted) if drifted else False
    if is_handed_over:
        return replace(night, notes=("The drift trigger starts a retrain.",))
    return _forecast(plant, _retrain(plant, night, due, attempt), attempt)


def run_retrain(plant: PlantDay, attempt: Attempt, only_due: bool) -> Night:
    """Retrain each product that can be, or only those that are due, and then forecast."""
    night = _load_champions(plant, attempt)
    if only_due:
        reasons = _due(plant, night, attempt)
    else:
        obstacles = {
            name: obstacle(plant.records_of[name], product.history, plant.day, plant.settings)
            for name, product in night.products.items()
        }
        reasons = {name: "it was asked for" for name, why in obstacles.items() if not why}
        notes = (f"{name} was not retrained: {why}." for name, why in obstacles.items() if why)
        night = replace(night, notes=tuple(notes))
    return _forecast(plant, _retrain(plant, night, reasons, attempt), attempt)


def run_forecasts(plant: PlantDay, attempt: Attempt) -> Night:
    """Issue the champions' forecasts, and nothing else."""
    return _forecast(plant, _load_champions(plant, attempt), attempt)


def _load_champions(plant: PlantDay, attempt: Attempt) -> Night:
    loaded = (
        attempt(f"Loading the champion of {name}", steps.load_champion, plant, name)
        for name in plant.records_of
    )
    products = {product.name: product for product in loaded if product}
    baselines = {name: p.champion.trained_through for name, p in products.items() if p.champion}
    return Night(products, baselines, plant.episodes)


def _forecast(plant: PlantDay, night: Night, attempt: Attempt) -> Night:
    """Forecast with each champion that has not done so tonight."""
    for name, product in night.products.items():
        if product.champion and not product.forecasts:
            issued = attempt(f"Forecasting {name}", steps.issue_forecasts, plant, product)
            night = _with(night, issued)
    return night


def _due(plant: PlantDay, night: Night, attempt: Attempt) -> dict[str, str]:
    given = plant, night.products.values(), night.episodes
    return attempt("Deciding what to retrain", steps.products_due, *given) or {}


def _retrain(plant: PlantDay, night: Night, reasons: Mapping[str, str], attempt: Attempt) -> Night:
    """Retrain these products, and then let each new cement borrow from those that have a model."""
    due = [night.products[name] for name in reasons]
    with started_ahead(partial(steps.new_candidate, plant), due) as trainings:
        for product, training in zip(due, trainings, strict=True):
            name, step = f"Retraining {product.name}", steps.retrain_product
            given = plant, product, night.episodes, reasons[product.name], training
            night = _with(night, attempt(name, step, *given))
    has_lender = any(product.champion for product in night.products.values())
    for name, product in night.products.items():
        if has_lender and may_borrow(plant, product):
            lent = attempt(f"Lending {name} a model", borrow_model, plant, product, night.products)
            night = _with(night, lent)
    return night


def _with(night: Night, product: ProductDay | None) -> Night:
    """The night with a step's product, or unchanged if the step failed."""
    return replace(night, products={**night.products, product.name: product}) if product else night
