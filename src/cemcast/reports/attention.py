"""What needs attention today. Each rule gives at most a sentence or two per product."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import pandas as pd

from cemcast.events import Kind
from cemcast.forecast import limits
from cemcast.reports.page import count
from cemcast.reports.plant_view import PlantView, ProductView
from cemcast.reports.wording import capital, chance, day, listing

NEWS_DAYS = 7  # long enough to outlast a weekend or a few days off


class Urgency(IntEnum):
    ACT = 0
    WATCH = 1
    NOTE = 2


@dataclass(frozen=True)
class Concern:
    """`product` is empty for the whole plant, and `section` is where the page says more."""

    urgency: Urgency
    product: str
    text: str
    section: str = ""


def concerns(plant: PlantView) -> list[Concern]:
    """Everything worth saying, the most urgent first."""
    found = [Concern(Urgency.ACT, "", problem) for problem in plant.problems]
    for rule in (_failed_results, _spec_risks, _characteristics, _band_risks, _results_off_band):
        found += [concern for product in plant.products for concern in rule(product)]
    for plant_rule in (_open_drift, _products_without_forecasts, _new_champions, _new_findings):
        found += plant_rule(plant)
    return sorted(found, key=lambda concern: concern.urgency)


def _failed_results(product: ProductView) -> Iterator[Concern]:
    for age, spec in product.aims.spec.items():
        if text := _news_outside(product, age, limits.sample_bounds(spec), "the specification"):
            yield Concern(Urgency.ACT, product.name, text, "products")


def _results_off_band(product: ProductView) -> Iterator[Concern]:
    age, band = product.plant.settings.target_age, product.aims.band
    if band and (text := _news_outside(product, age, band, "the action band")):
        yield Concern(Urgency.WATCH, product.name, text, "products")


def _news_outside(product: ProductView, age: int, bounds: limits.Bounds, name: str) -> str | None:
    results = product.results(age)
    news = results[_is_news(results["known_on"], product.plant)]
    margins = limits.margin(news["value"], bounds)
    if not (outside := int((margins < 0).sum())):
        return None
    worst = news.loc[margins.idxmin()]
    side, bound = limits.nearer_bound(worst["value"], bounds)
    fact = f"{_sample(worst, product)} reached {worst['value']:.1f} MPa at {count(age, 'day')}"
    if outside == 1:
        return f"{capital(fact)}, {side} {name}'s {bound:g}."
    return (
        f"{outside} of this week's {len(news)} results at {count(age, 'day')} are outside {name}. "
        f"The worst: {fact}, {side} {bound:g}."
    )


def _spec_risks(product: ProductView) -> Iterator[Concern]:
    risky = product.forecasts[product.forecasts["spec_risk"] >= limits.WORTH_WATCHING_IN_SPEC]
    if len(risky):
        bounds = limits.sample_bounds(product.spec)
        text = _risks(product, risky, "spec_risk", bounds, "could miss the specification")
        yield Concern(Urgency.ACT, product.name, text, "curing")


def _band_risks(product: ProductView) -> Iterator[Concern]:
    forecasts, band = product.forecasts, product.aims.band
    likely = limits.likely_to_miss(forecasts)
    possible = forecasts[forecasts["risk"] >= limits.WORTH_WATCHING]
    if band and len(likely):
        text = _risks(product, likely, "risk", band, "will probably miss the action band")
        yield Concern(Urgency.ACT, product.name, text, "curing")
    elif band and len(possible):
        text = _risks(product, possible, "risk", band, "could miss the action band")
        yield Concern(Urgency.WATCH, product.name, text, "curing")


def _risks(
    product: ProductView, risky: pd.DataFrame, column: str, bounds: limits.Bounds, verdict: str
) -> str:
    worst = risky.loc[risky[column].idxmax()]
    side, bound = limits.nearer_bound(worst["forecast"], bounds)
    return (
        f"{count(len(risky), 'curing sample')} {verdict}. "
        f"{'It' if len(risky) == 1 else 'The riskiest'} is {_sample(worst, product)}: "
        f"forecast {worst['forecast']:.1f} MPa, {chance(worst[column])} risk of ending "
        f"{side} {bound:g}."
    )


def _characteristics(product: ProductView) -> Iterator[Concern]:
    for value in product.characteristics:
        name = f"The {value.side} characteristic strength at {count(value.age, 'day')}"
        state = f"{'is heading for' if value.curing else 'stands at'} {value.expected:.1f} MPa"
        if value.margin < 0:
            text = f"{name} {state}, past its limit of {value.limit:g}."
            yield Concern(Urgency.ACT, product.name, text, "products")
        elif value.chance_of_missing >= limits.WORTH_WATCHING_IN_SPEC:
            odds = chance(value.chance_of_missing)
            text = f"{name} {state}, with a {odds} risk of missing its limit of {value.limit:g}."
            yield Concern(Urgency.WATCH, product.name, text, "products")


def _open_drift(plant: PlantView) -> Iterator[Concern]:
    """Today's news in full, and each product's older alerts in one line."""
    still_open = [episode for episode in plant.episodes if episode.closed_on is None]
    for name in dict.fromkeys(episode.product for episode in still_open):
        *older, newest = sorted(
            (episode for episode in still_open if episode.product == name),
            key=lambda episode: episode.opened_on,
        )
        text = f"{newest.detail} Alert open since {day(newest.opened_on, plant.as_of)}"
        text += f", with {count(len(older), 'other')}." if older else "."
        yield Concern(Urgency.WATCH, name, text, "drift")


def _products_without_forecasts(plant: PlantView) -> Iterator[Concern]:
    if all(product.readiness.state == "dormant" for product in plant.products):
        text = "No product has recent samples. Check that the lab's export is up to date."
        yield Concern(Urgency.WATCH, "", text)
    for product in plant.products:
        if product.readiness.state == "active" and product.history.champion is None:
            text = "There is no model yet, and so no forecast. `cemcast retrain` trains one."
            yield Concern(Urgency.WATCH, product.name, text)
    if names := [p.name for p in plant.products if p.readiness.state == "collecting"]:
        text = f"Too few results so far to forecast {listing(names)}."
        yield Concern(Urgency.NOTE, "", text, "products")
    if names := [p.name for p in plant.products if len(p.forecasts) and not p.aims.band]:
        text = f"No risk is given for {listing(names)}: set an action band in cemcast.toml."
        yield Concern(Urgency.NOTE, "", text)


def _new_champions(plant: PlantView) -> Iterator[Concern]:
    names = [
        product.name
        for product in plant.products
        if any(
            decision.outcome in (Kind.PROMOTED, Kind.ROLLED_BACK)
            and (plant.as_of - decision.day).days < NEWS_DAYS
            for decision in product.history.decisions
        )
    ]
    if names:
        yield Concern(
            Urgency.NOTE, "", f"A model took over this week for {listing(names)}.", "models"
        )


def _new_findings(plant: PlantView) -> Iterator[Concern]:
    if news := int(_is_news(pd.to_datetime(plant.findings["sampled_at"]), plant).sum()):
        text = f"This week's samples have {count(news, 'cell')} for the lab to check."
        yield Concern(Urgency.NOTE, "", text, "cells")


def _is_news(days: pd.Series, plant: PlantView) -> pd.Series:
    return days > pd.Timestamp(plant.as_of) - pd.Timedelta(days=NEWS_DAYS)


def _sample(row: Any, product: ProductView) -> str:
    return f"sample {row['sample_id']} of {day(row['sampled_at'], product.plant.as_of)}"
