"""The steps of a night. Each takes the plant's day and returns what it found or made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from cemcast.drift.episodes import Episode
from cemcast.events import Kind
from cemcast.forecast.issuing import to_issue
from cemcast.forecast.promotion.due import labelled_hash, must_wait, retrain_reason
from cemcast.forecast.promotion.history import Decision
from cemcast.night.plant_day import PlantDay, ProductDay

if TYPE_CHECKING:
    from cemcast.drift.signals import Judge


def with_champion(plant: PlantDay, name: str) -> ProductDay:
    """A product with its champion, unless that forecasts another age. Nothing is stored."""
    history = plant.models.history(name)
    if history.champion is None:
        return ProductDay(history)
    champion = plant.models.load(name, history.champion)
    fits = champion.target_age == plant.settings.target_age
    return ProductDay(history, champion if fits else None)


def with_forecasts(plant: PlantDay, product: ProductDay) -> ProductDay:
    """The product with its champion's forecasts of the curing samples. Nothing is stored."""
    if product.champion is None:
        return product
    records, band = plant.records_of[product.name], plant.settings.product(product.name).band
    return replace(product, forecasts=product.champion.curing(records, plant.day, band))


def load_champion(plant: PlantDay, name: str) -> ProductDay:
    """Load a product's champion, and finish what an interrupted run left undone in the registry."""
    product = with_champion(plant, name)
    plant.models.settle(product.history)
    return product


def check_drift(
    plant: PlantDay, trained_through: Mapping[str, date], judge: "Judge"
) -> tuple[Episode, ...]:
    """Open and close alert episodes. Gives them all, with the new ones last."""
    from cemcast.drift.watch import watch

    episodes = watch(
        plant.records,
        plant.scored,
        plant.episodes,
        plant.day,
        plant.settings,
        trained_through,
        plant.archive.last_drift_check(),
        feeds=plant.archive.feeds(),
        judge=judge,
    )
    plant.archive.save_drift_check(episodes)
    return episodes


def issue_forecasts(plant: PlantDay, product: ProductDay) -> ProductDay:
    """Forecast the curing samples, and store each forecast that differs from the sample's last."""
    product = with_forecasts(plant, product)
    if product.forecasts and (version := product.history.champion):
        changed = to_issue(product.forecasts.table, plant.issued, version, plant.day)
        plant.archive.add_issued(changed)
    return product


def products_due(
    plant: PlantDay, products: Iterable[ProductDay], episodes: Sequence[Episode]
) -> dict[str, str]:
    """The products whose retrain is due, each with the reason."""
    due = {}
    for product in products:
        records, through = plant.records_of[product.name], _known_through(product)
        alerts = [e.opened_on for e in episodes if e.product == product.name and e.retrains]
        reason = retrain_reason(
            records, product.history, alerts, through, plant.day, plant.settings
        )
        if reason:
            due[product.name] = reason
    return due


def retrain_product(plant: PlantDay, product: ProductDay, reason: str) -> ProductDay:
    """Put a candidate through the gate. If it wins, it is the champion and has no forecasts yet."""
    from cemcast.forecast.promotion.candidate import train_candidate

    records, history = plant.records_of[product.name], product.history
    day, settings = plant.day, plant.settings
    if not plant.models.keeps_every_model and (
        detail := must_wait(records, history, _known_through(product), day, settings)
    ):
        data = labelled_hash(records, product.name, settings)
        decision = Decision(day, Kind.WAITING, len(history.candidates) + 1, detail, data)
    else:
        candidate = train_candidate(records, history, product.champion, day, settings)
        decision = plant.models.register(candidate, records, reason)
        if decision.outcome is Kind.PROMOTED:
            product = replace(product, champion=candidate.forecaster, forecasts=None)
    history = history.add(decision)
    plant.models.settle(history)
    return replace(product, history=history, events=(*product.events, history.events[-1]))


def _known_through(product: ProductDay) -> date | None:
    return product.champion.known_through if product.champion else None
