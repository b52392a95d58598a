"""Concerns about cemcast's own work: failed runs, damaged files, and the models."""

from collections.abc import Iterator
from dataclasses import replace

from cemcast.events import Kind
from cemcast.plant.concerns.concern import NEWS_DAYS, Concern, Level, Topic
from cemcast.plant.concerns.record import concern_id
from cemcast.plant.last_runs import cause_of
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView


def failure(problem: str) -> Concern:
    """It has its id at once, since it may have to be told when no record can be read."""
    concern = Concern(Level.ACT, Topic.FAILURE, "A run failed", problem, cause=cause_of(problem))
    return replace(concern, id=concern_id(concern))


def failures(plant: PlantView) -> Iterator[Concern]:
    """What both flows have failed on is one concern."""
    found = (replace(failure(each.text), since=each.since) for each in plant.last_runs.failures)
    yield from {concern.cause: concern for concern in found}.values()


def damage(plant: PlantView) -> Iterator[Concern]:
    """A file that cost a product its model is told there."""
    losses = [loss.detail for own in plant.histories.values() for loss in own.of_kind(Kind.LOST)]
    for notice in dict.fromkeys([*plant.notices, *plant.last_runs.notices]):
        if any(notice.partition(". ")[0] in loss for loss in losses):
            continue
        yield Concern(
            Level.WATCH, Topic.DAMAGE, "The workspace was put right", notice, cause=notice
        )


def awaited_approval(product: ProductView) -> Iterator[Concern]:
    if won := product.history.awaiting:
        yield Concern(
            Level.WATCH,
            Topic.APPROVAL,
            "A new model waits for approval",
            f"Version {won.version} forecast better than the model in use, and takes over once "
            "you run `cemcast approve`.",
            product.name,
            section="models",
            since=won.day,
        )


def lost_model(product: ProductView) -> Iterator[Concern]:
    history = product.history
    for loss in history.of_kind(Kind.LOST)[-1:]:
        if history.loss and not product.idle:
            level, now = Level.ACT, "There is no forecast until a run has trained a new model."
        elif history.champion and (product.plant.as_of - loss.day).days < NEWS_DAYS:
            level, now = Level.WATCH, f"Version {history.champion} is in use now."
        else:
            continue
        about = Topic.MODEL, "The model in use was lost", f"{loss.detail} {now}", product.name
        yield Concern(level, *about, cause=str(loss.version), section="models", since=loss.day)
