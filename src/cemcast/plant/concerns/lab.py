"""When the lab reads high or low, that is the concern, and what it explains goes into it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cemcast.causes.lab import LabOffset
from cemcast.drift.episodes import Check
from cemcast.plant.concerns.causes import DATING_ERROR
from cemcast.plant.concerns.changes import FAMILIAR_DAYS, open_alerts
from cemcast.plant.concerns.concern import Concern, Extent, Level, Topic
from cemcast.plant.view import PlantView
from cemcast.wording import day, listing

STEP = 4.0  # % of the strength; the estimate moves by less as results come
MOST_PRODUCTS = 4
_OF_STRENGTH = {Topic.RESULT, Topic.CHARACTERISTIC, Topic.WEAK, Topic.STRONG}


def with_the_lab_first(
    found: list[Concern], sound: Sequence[Concern], plant: PlantView, lab: LabOffset
) -> list[Concern]:
    """`sound` holds the products' concerns as they would be without the offset."""
    suspects = [concern for concern in found if _could_cause(lab, concern)]
    explained = [concern for concern in suspects if _is_milder(concern, sound)]
    explained += _alerts(found, plant, lab)
    hidden = [c for c in sound if c.kind in _OF_STRENGTH and _is_milder(c, found)]
    rest = [concern for concern in found if concern not in explained]
    is_new = lab.until is None and (plant.as_of - lab.since).days <= FAMILIAR_DAYS
    levels = {c.level for c in (*found, *sound) if c.kind in _OF_STRENGTH}
    way = "low" if lab.mpa.value < 0 else "high"
    until = f" to {day(lab.until, plant.as_of)}" if lab.until else ""
    sentences = [lab.text, lab.evidence, *_forecasts(plant)]
    sentences += [f"It explains: {_titles(explained)}."] if explained else []
    sentences += [f"It hides: {_titles(hidden)}."] if hidden else []
    concern = Concern(
        Level.ACT if is_new or Level.ACT in levels else Level.WATCH,
        Topic.LAB,
        f"The lab's tests read {way} from {day(lab.since, plant.as_of)}{until}",
        " ".join(sentences),
        cause=way,
        section="curing",
        extent=Extent(
            abs(lab.percent.value) / STEP,
            tuple(f"{c.kind} {c.product}" for c in hidden if c.level is Level.ACT),
            newest=lab.since,  # so that a second step the same way is news
        ),
        since=lab.since,
    )
    return [concern, *(_not_explained(c) if c in suspects else c for c in rest)]


def _could_cause(lab: LabOffset, concern: Concern) -> bool:
    """A step either way adds scatter, and so moves both characteristic strengths."""
    kinds = {Topic.RESULT, Topic.WEAK} if lab.mpa.value < 0 else {Topic.STRONG}
    return concern.kind in {*kinds, Topic.CHARACTERISTIC}


def _is_milder(concern: Concern, others: Sequence[Concern]) -> bool:
    """Whether the others lack it, or have it at a lower level."""
    return not any(c.key == concern.key and c.level.rank <= concern.level.rank for c in others)


def _alerts(found: list[Concern], plant: PlantView, lab: LabOffset) -> list[Concern]:
    """The alerts on strength that came with the offset, and don't go the other way."""
    ids = {
        episode.id
        for episode in open_alerts(plant)
        if episode.check == Check.STRENGTH
        and episode.direction * lab.mpa.value >= 0
        and episode.opened_on >= lab.since - DATING_ERROR
    }
    return [concern for concern in found if concern.kind is Topic.CHANGE and concern.cause in ids]


def _forecasts(plant: PlantView) -> Iterator[str]:
    forecast = [p for p in plant.products if p.forecasts["without_lab"].notna().any()]
    for product in forecast[:MOST_PRODUCTS]:
        read, sound = product.forecasts[["forecast", "without_lab"]].mean()
        yield (
            f"The curing samples of {product.name} are forecast at a mean of {read:.1f} MPa with "
            f"the offset, and {sound:.1f} without it."
        )
    if len(forecast) > MOST_PRODUCTS:
        yield "The page gives both for every cement."


def _titles(concerns: Sequence[Concern]) -> str:
    products: dict[str, dict[str, None]] = {}
    for concern in concerns:
        products.setdefault(concern.title, {})[concern.product] = None
    return "; ".join(f"{title} ({listing(list(own), 2)})" for title, own in products.items())


def _not_explained(concern: Concern) -> Concern:
    if concern.kind is Topic.CHARACTERISTIC:
        return concern
    return replace(concern, text=f"{concern.text} The lab's offset does not explain it all.")
