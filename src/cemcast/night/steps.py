"""The steps of a night. Each takes the plant's day and returns what it found or made."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from cemcast.drift.episodes import Episode
from cemcast.errors import DamagedFileError
from cemcast.events import Kind
from cemcast.forecast.aims import curing_under
from cemcast.forecast.issuing import to_issue
from cemcast.forecast.promotion.due import labelled_hash, must_wait, retrain_reason
from cemcast.forecast.promotion.gate import TAKES_OVER
from cemcast.forecast.promotion.history import Decision
from cemcast.night.plant_day import PlantDay, ProductDay

if TYPE_CHECKING:
    from cemcast.forecast.promotion.candidate import Candidate


def with_champion(plant: PlantDay, name: str) -> ProductDay:
    """A product with its champion, if that is whole and forecasts this age. Nothing is stored."""
    history = plant.models.history(name)
    if history.champion is None or plant.settings.product(name).reference:
        return ProductDay(history)
    try:
        champion = plant.models.load(name, history.champion)
    except DamagedFileError as error:
        return ProductDay(history.add(Decision.loss(plant.day, history.champion, error.cause)))
    fits = champion.target_age == plant.settings.target_age
    return ProductDay(history, champion if fits else None)


def with_forecasts(plant: PlantDay, product: ProductDay) -> ProductDay:
    """The product with its champion's forecasts of the curing samples. Nothing is stored."""
    if product.champion is None:
        return product
    forecasts = curing_under(product.champion, plant.records, plant.day, plant.settings)
    return replace(product, forecasts=forecasts)


def load_champion(plant: PlantDay, name: str) -> ProductDay:
    """Load a product's champion, and record any loss or change by hand since the last run."""
    product = with_champion(plant, name)
    events = tuple(decision.event(name) for decision in product.history.unrecorded)
    return replace(product, history=plant.models.settle(product.history), events=events)


def issue_forecasts(plant: PlantDay, product: ProductDay) -> ProductDay:
    """Forecast the curing samples, and store each forecast that differs from the sample's last."""
    product = with_forecasts(plant, product)
    if product.forecasts and (version := product.history.champion):
        changed = to_issue(product.forecasts.table, plant.issued, version, plant.day)
        plant.keep_forecasts(changed)
    return product


def products_due(
    plant: PlantDay, products: Iterable[ProductDay], episodes: Sequence[Episode]
) -> dict[str, str]:
    """The products whose retrain is due, each with the reason."""
    due = {}
    for product in products:
        given = plant.records_of[product.name], product.history, _alerts_of(product, episodes)
        if reason := retrain_reason(*given, product.known_through, plant.day, plant.settings):
            due[product.name] = reason
    return due


def new_candidate(plant: PlantDay, product: ProductDay) -> Candidate | str:
    """A trained candidate, or why it would have to wait if it is not worth training.

    Nothing is stored, so several products can be trained at once.
    """
    from cemcast.forecast.promotion.candidate import train_candidate

    history, day, settings = product.history, plant.day, plant.settings
    given = plant.records_of[product.name], history, product.known_through, day, settings
    if not plant.models.keeps_every_model and (why := must_wait(*given)):
        return why
    return train_candidate(plant.records, history, product.champion, day, settings)


def retrain_product(
    plant: PlantDay,
    product: ProductDay,
    episodes: Sequence[Episode],
    reason: str,
    training: Future[Candidate | str] | None = None,
) -> ProductDay:
    """Put a candidate through the gate. One that takes over has no forecasts yet.

    `training` is the product's `new_candidate`, if that has been started already.
    """
    records, history = plant.records_of[product.name], product.history
    day, settings = plant.day, plant.settings
    alerts = tuple(id_ for id_, opened in _alerts_of(product, episodes).items() if opened == day)
    decide = partial(Decision, day, version=len(history.candidates) + 1, alerts=alerts)
    candidate = training.result() if training else new_candidate(plant, product)
    if isinstance(candidate, str):
        data = labelled_hash(records, product.name, settings)
        verdict = decide(Kind.WAITING, detail=candidate, data_hash=data)
    else:
        candidate = _before_approval(candidate, plant, product)
        verdict = decide(candidate.verdict, detail=candidate.detail, data_hash=candidate.data_hash)
        version = plant.models.register(candidate, verdict, records, reason)
        verdict = replace(verdict, version=version)
        if verdict.outcome is Kind.PROMOTED:
            product = replace(product, champion=candidate.forecaster, forecasts=None)
    events = (*product.events, verdict.event(product.name))
    return replace(product, history=plant.models.settle(history.add(verdict)), events=events)


def _before_approval(candidate: Candidate, plant: PlantDay, product: ProductDay) -> Candidate:
    """A winner waits for a person if it must, and if there is a champion to use meanwhile.

    A backtest keeps no model but the champion, and has nobody to ask.
    """
    verdict, detail = candidate.verdict, candidate.detail
    is_asked = plant.settings.approve_promotions and plant.models.keeps_every_model
    if is_asked and product.champion and verdict is Kind.PROMOTED:
        scores = detail.replace(f", {TAKES_OVER}", "")
        verdict, detail = Kind.WON, f"{scores} It takes over once you run `cemcast approve`."
    lapse = "" if verdict is Kind.WAITING else product.history.lapse
    return replace(candidate, verdict=verdict, detail=detail + lapse)


def _alerts_of(product: ProductDay, episodes: Sequence[Episode]) -> dict[str, date]:
    """By their ids, the days of the product's alerts that a new model could answer."""
    return {e.id: e.opened_on for e in episodes if e.product == product.name and e.retrains}
