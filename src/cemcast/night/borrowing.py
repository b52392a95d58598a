"""The step that gives a new cement a provisional model."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision
from cemcast.forecast.readiness import DORMANT_AFTER, readiness
from cemcast.night.plant_day import PlantDay, ProductDay


def may_borrow(plant: PlantDay, product: ProductDay) -> bool:
    """Whether a product is being made, and has no model of its own and too few results for one."""
    own, aims = plant.records_of[product.name], plant.settings.product(product.name)
    if aims.reference or plant.day - own["sampled_at"].max().date() > DORMANT_AFTER:
        return False
    if product.champion:
        return product.champion.is_provisional and aims.like is not None
    return readiness(own, product.name, plant.day, plant.settings).state == "collecting"


def borrow_model(
    plant: PlantDay, product: ProductDay, products: Mapping[str, ProductDay]
) -> ProductDay:
    """Register a borrowed model as the product's first, or in place of one from another lender."""
    from cemcast.forecast.promotion.candidate import Candidate
    from cemcast.forecast.sharing.lending import borrow, choose_lender, like_of

    name, history, records, settings = product.name, product.history, plant.records, plant.settings
    models = {other: own.champion for other, own in products.items() if own.champion}
    if (lender := choose_lender(records, name, models, plant.day, settings)) is None:
        return product
    source = f"borrowed from {lender}"
    lent = [d.data_hash for d in history.candidates if d.data_hash.startswith("borrowed from")]
    if product.champion and (lent[-1:] == [source] or lender != like_of(records, name, settings)):
        return product

    forecaster, nothing = borrow(records, name, models[lender], plant.day, settings), pd.DataFrame()
    version, detail = len(history.candidates) + 1, forecaster.description
    params = {"model": "borrowed", "lender": lender}
    candidate = Candidate(forecaster, Kind.PROMOTED, detail, source, params, {}, *[nothing] * 3)
    verdict = Decision(plant.day, Kind.PROMOTED, version, detail, source)
    version = plant.models.register(
        candidate, verdict, records, "it is new, and has a first result"
    )
    verdict = replace(verdict, version=version)
    events = (*product.events, verdict.event(name))
    return ProductDay(plant.models.settle(history.add(verdict)), forecaster, events=events)
