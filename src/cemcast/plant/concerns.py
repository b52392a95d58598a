"""What needs attention today. Each rule gives at most a sentence or two per product."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import pandas as pd

from cemcast.conformity import limits
from cemcast.events import Kind
from cemcast.forecast.risk import WORTH_WATCHING, Bounds, likely_to_miss
from cemcast.plant.view import PlantView, ProductView
from cemcast.records.timeline import due_on
from cemcast.settings import Limits
from cemcast.wording import capital, chance, count, day, listing

NEWS_DAYS = 7  # long enough to outlast a weekend or a few days off
FAMILIAR_DAYS = 30  # but a silent source never becomes less urgent
GRACE_DAYS = 4  # for a result to be typed in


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
    found += [Concern(Urgency.WATCH, "", notice) for notice in plant.notices]
    for rule in (
        _lost_champion,
        _failed,
        _spec_risks,
        _characteristics,
        _band_risks,
        _off_band,
        _overdue,
    ):
        found += [concern for product in plant.products for concern in rule(product)]
    for plant_rule in (_open_drift, _products_without_forecasts, _questions, _new_findings):
        found += plant_rule(plant)
    return sorted(found, key=lambda concern: concern.urgency)


def _lost_champion(product: ProductView) -> Iterator[Concern]:
    history = product.history
    for loss in history.of_kind(Kind.LOST)[-1:]:
        if history.loss and not product.idle:
            text = f"{loss.detail} There is no forecast until a run has trained a new model."
            yield Concern(Urgency.ACT, product.name, text, "models")
        elif history.champion and (product.plant.as_of - loss.day).days < NEWS_DAYS:
            text = f"{loss.detail} Version {history.champion} is the champion now."
            yield Concern(Urgency.WATCH, product.name, text, "models")


def _failed(product: ProductView) -> Iterator[Concern]:
    for age, spec in product.aims.spec.items():
        if text := _news_outside(product, age, limits.sample_bounds(spec), _name(spec)):
            yield Concern(Urgency.ACT, product.name, text, "products")


def _off_band(product: ProductView) -> Iterator[Concern]:
    age, band = product.plant.settings.target_age, product.aims.band
    if band and (text := _news_outside(product, age, band, "the action band")):
        yield Concern(Urgency.WATCH, product.name, text, "products")


def _news_outside(product: ProductView, age: int, bounds: Bounds, name: str) -> str | None:
    results = product.results(age)
    news = results[_within(NEWS_DAYS, results["known_on"], product.plant)]
    margins = limits.margin(news["value"], bounds)
    if not (outside := int((margins < 0).sum())):
        return None
    weak = bounds[0] is not None and news["value"].min() < bounds[0]  # worse than too strong
    worst = news.loc[news["value"].idxmin() if weak else margins.idxmin()]
    side, bound = limits.nearer_bound(worst["value"], bounds)
    fact = f"{_sample(worst, product)} reached {worst['value']:.1f} MPa at {count(age, 'day')}"
    if outside == 1:
        return f"{capital(fact)}, {side} {name} ({bound:g})."
    return (
        f"{outside} of this week's {len(news)} results at {count(age, 'day')} missed {name}. "
        f"The {'weakest' if weak else 'strongest'}: {fact}, {side} {bound:g}."
    )


def _spec_risks(product: ProductView) -> Iterator[Concern]:
    risky = product.forecasts[product.forecasts["spec_risk"] >= limits.WORTH_WATCHING_IN_SPEC]
    if len(risky):
        bounds = limits.sample_bounds(product.spec)
        text = _risks(product, risky, "spec_risk", bounds, f"could miss {_name(product.spec)}")
        grave = risky["spec_risk"].max() >= WORTH_WATCHING
        yield Concern(Urgency.ACT if grave else Urgency.WATCH, product.name, text, "curing")


def _band_risks(product: ProductView) -> Iterator[Concern]:
    """Weak cement calls for action today. Strong cement only costs money."""
    forecasts, band = product.forecasts, product.aims.band
    if band is None:
        return
    likely = likely_to_miss(forecasts)
    possible = likely[:0] if len(likely) else forecasts[forecasts["risk"] >= WORTH_WATCHING]
    if (likely["spec_risk"] >= WORTH_WATCHING).all():  # worse has been said of them
        likely = likely[:0]
    weak = likely["forecast"] <= sum(band) / 2
    for urgency, risky, verdict in (
        (Urgency.ACT, likely[weak], "will probably be too weak for the action band"),
        (Urgency.WATCH, likely[~weak], "will probably be too strong for the action band"),
        (Urgency.WATCH, possible, "could miss the action band"),
    ):
        if len(risky):
            text = _risks(product, risky, "risk", band, verdict)
            yield Concern(urgency, product.name, text, "curing")


def _risks(
    product: ProductView, risky: pd.DataFrame, column: str, bounds: Bounds, verdict: str
) -> str:
    worst = risky.loc[risky[column].idxmax()]
    where = "{} {:g}".format(*limits.nearer_bound(worst["forecast"], bounds))
    return (
        f"{count(len(risky), 'curing sample')} {verdict}. "
        f"{'It' if len(risky) == 1 else 'The riskiest'} is {_sample(worst, product)}: "
        f"forecast {worst['forecast']:.1f} MPa, {chance(worst[column])} risk of ending "
        f"{where if None in bounds else 'outside {:g}–{:g}'.format(*bounds)}."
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
            text = f"{name} {state}. The risk of missing its limit of {value.limit:g} is {odds}."
            yield Concern(Urgency.WATCH, product.name, text, "products")


def _overdue(product: ProductView) -> Iterator[Concern]:
    """These have left the list of curing samples without a result."""
    plant, age = product.plant, product.plant.settings.target_age
    due = due_on(product.records, age) + pd.Timedelta(days=GRACE_DAYS)
    blank = ~product.records.index.isin(product.results(age).index)
    late = product.records[blank & _within(NEWS_DAYS, due, plant) & ~_within(0, due, plant)]
    if len(late):
        text = f"The {age}-day result is overdue for sample {listing(list(late['sample_id']))}."
        yield Concern(Urgency.NOTE, product.name, text)


def _open_drift(plant: PlantView) -> Iterator[Concern]:
    """Each product's newest alert. After a month it is no longer news, but is still named."""
    still_open = [episode for episode in plant.episodes if episode.closed_on is None]
    for name in dict.fromkeys(episode.product for episode in still_open):
        *older, newest = sorted(
            (episode for episode in still_open if episode.product == name),
            key=lambda episode: episode.opened_on,
        )
        text = f"{newest.detail} Alert open since {day(newest.opened_on, plant.as_of)}"
        text += f", with {count(len(older), 'other')}." if older else "."
        familiar = (plant.as_of - newest.opened_on).days > FAMILIAR_DAYS and name != ""
        yield Concern(Urgency.NOTE if familiar else Urgency.WATCH, name, text, "drift")


def _products_without_forecasts(plant: PlantView) -> Iterator[Concern]:
    if all(product.idle for product in plant.products):
        text = "No product has recent samples. Check that the lab's export is up to date."
        yield Concern(Urgency.WATCH, "", text)
    current = [product for product in plant.products if not product.idle]
    for product in current:
        if product.readiness.state == "active" and not product.history.decisions:
            text = "There is no model yet, and so no forecast. `cemcast retrain` trains one."
            yield Concern(Urgency.WATCH, product.name, text)
    if names := [p.name for p in current if p.readiness.state == "collecting"]:
        text = f"Too few results so far to forecast {listing(names)}."
        yield Concern(Urgency.NOTE, "", text, "products")
    if names := [p.name for p in plant.products if len(p.forecasts) and not p.aims.band]:
        text = f"No risk is given for {listing(names)}: set an action band in cemcast.toml."
        yield Concern(Urgency.NOTE, "", text)


def _questions(plant: PlantView) -> Iterator[Concern]:
    for text in plant.questions:
        yield Concern(Urgency.WATCH, "", text)


def _new_findings(plant: PlantView) -> Iterator[Concern]:
    days = plant.settings.target_age + NEWS_DAYS
    if news := int(_within(days, pd.to_datetime(plant.findings["sampled_at"]), plant).sum()):
        text = f"Recent samples have {count(news, 'cell')} for the lab to check."
        yield Concern(Urgency.NOTE, "", text, "cells")


def _name(spec: Limits) -> str:
    """A few results may fall short of a characteristic limit, and none of a single-result one."""
    stands_in = spec.single_lower is None and spec.lower is not None
    if stands_in and spec.single_upper is not None:
        return "the specified limits"
    return "the characteristic limit" if stands_in else "the single-result limit"


def _within(days: int, dates: pd.Series, plant: PlantView) -> pd.Series:
    return dates > pd.Timestamp(plant.as_of) - pd.Timedelta(days=days)


def _sample(row: Any, product: ProductView) -> str:
    return f"sample {row['sample_id']} of {day(row['sampled_at'], product.plant.as_of)}"
