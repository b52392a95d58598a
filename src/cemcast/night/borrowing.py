"""The step that gives a new cement a provisional model."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision
from cemcast.forecast.readiness import DORMANT_AFTER, readiness
from cemcast.night.plant_day import PlantDay, ProductDay
from cemcast.settings import Product

_MARK = "borrowed"


def may_borrow(plant: PlantDay, product: ProductDay) -> bool:
    """Whether a product is being made, and needs a borrowed model or another one."""
    own, aims = plant.records_of[product.name], plant.settings.product(product.name)
    if aims.reference or plant.day - own["sampled_at"].max().date() > DORMANT_AFTER:
        return False
    if product.champion:
        asked = [d.data_hash for d in product.history.candidates if d.data_hash.startswith(_MARK)]
        return product.champion.is_provisional and asked[-1:] != [_asked_for(aims)]
    return readiness(own, product.name, plant.day, plant.settings).state == "collecting"


def borrow_model(
    plant: PlantDay, product: ProductDay, products: Mapping[str, ProductDay]
) -> ProductDay:
    """Register a borrowed model as the product's first, or in place of an earlier borrowed one."""
    from cemcast.forecast.promotion.candidate import Candidate
    from cemcast.forecast.sharing.lending import borrow, choose_lender

    name, history, records, settings = product.name, product.history, plant.records, plant.settings
    models = {other: own.champion for other, own in products.items() if own.champion}
    if (lender := choose_lender(records, name, models, plant.day, settings)) is None:
        return product

    source = _asked_for(settings.product(name))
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


def _asked_for(aims: Product) -> str:
    """The settings that shape a borrowed model. It learns from no data, so this is its hash."""
    return f"{_MARK} {aims.model_dump_json(include={'like', 'target', 'stages'})}"
