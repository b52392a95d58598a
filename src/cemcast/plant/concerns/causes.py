"""Concerns that have one cause become one concern, which leads with the cause."""

from dataclasses import replace
from datetime import timedelta

from cemcast.drift.episodes import Check, Episode
from cemcast.plant.concerns.changes import open_alerts
from cemcast.plant.concerns.concern import Concern, Topic
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView

DATING_ERROR = timedelta(days=3)  # of the day on which a change began


def with_alerts_folded(found: list[Concern], plant: PlantView) -> list[Concern]:
    """An alert goes into the concern that it explains, which keeps its id and its level."""
    products = {product.name: product for product in plant.products}
    for episode in open_alerts(plant):
        alert = next((c for c in found if c.kind is Topic.CHANGE and c.cause == episode.id), None)
        effects = (c for c in found if _explains(episode, c, products.get(c.product)))
        if alert and (effect := next(effects, None)):
            text = effect.text if episode.detail in effect.text else f"{alert.text} {effect.text}"
            level = min(effect.level, alert.level, key=lambda level: level.rank)
            led = replace(effect, text=text, level=level)
            found = [led if c is effect else c for c in found if c is not alert]
    return found


def _explains(episode: Episode, concern: Concern, product: ProductView | None) -> bool:
    if episode.check == Check.SILENCE:
        return concern.kind is Topic.NOT_ASSESSED and episode.detail in concern.text
    if product is None or product.name != episode.product or concern.sample is None:
        return False
    number, day = concern.sample
    if day < episode.since - DATING_ERROR:
        return False
    if episode.check == Check.STRENGTH:
        return concern.kind is {-1: Topic.WEAK, 1: Topic.STRONG}.get(episode.direction)
    rows = product.forecasts
    row = rows[(rows["sample_id"] == number) & (rows["sampled_at"].dt.date == day)].iloc[0]
    named = {Topic.OUTSIDE: row["beyond"], Topic.WEAK: row["weakened_by"]}.get(concern.kind, "")
    columns = {column.strip() for column in named.split(",")}
    return episode.check == Check.INPUT and bool(columns & set(episode.columns))
