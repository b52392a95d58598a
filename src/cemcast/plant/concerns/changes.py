"""Concerns about a change in the process or the lab: the alerts that are open."""

from collections.abc import Iterator

from cemcast.causes.cement import cement_changes
from cemcast.drift.episodes import Check, Episode
from cemcast.plant.concerns.concern import Concern, Level, Topic
from cemcast.plant.view import PlantView
from cemcast.records.labels import label
from cemcast.wording import capital

FAMILIAR_DAYS = 30  # but a silent source never becomes less urgent


def open_alerts(plant: PlantView) -> list[Episode]:
    """The newest first. The reference cement's tell of the lab, and not of a product."""
    still_open = [episode for episode in plant.episodes if episode.closed_on is None]
    return [e for e in still_open[::-1] if not plant.settings.product(e.product).reference]


def alerts(plant: PlantView) -> Iterator[Concern]:
    """After a month an alert is no longer news, but is still named."""
    episodes = open_alerts(plant)
    moved = any(episode.check == Check.STRENGTH for episode in episodes)
    shown = cement_changes(plant.records, plant.as_of, plant.settings, plant.lab) if moved else {}
    for episode in episodes:
        cement = shown.get(episode.product) if episode.check == Check.STRENGTH else None
        is_cement = cement and cement.direction == episode.direction
        is_familiar = episode.product and (plant.as_of - episode.opened_on).days > FAMILIAR_DAYS
        yield Concern(
            Level.NOTE if is_familiar else Level.WATCH,
            Topic.CHANGE,
            _title(episode, plant.settings.target),
            f"{episode.detail} {cement.evidence}" if cement and is_cement else episode.detail,
            episode.product,
            cause=episode.id,
            section="drift",
            since=episode.opened_on,
        )


def _title(episode: Episode, target: str) -> str:
    name = label(episode.columns[0])
    if episode.check == Check.SILENCE:
        return "A source is silent"
    if episode.check == Check.STOPPED:
        return f"No more results for {name}"
    if episode.check == Check.UNIT:
        return f"{capital(name)} in another unit"
    if episode.columns[0] == target and episode.direction:
        return f"Results {'above' if episode.direction > 0 else 'below'} their forecasts"
    moved = {1: "has risen", -1: "has fallen", 0: "scatters more"}[episode.direction]
    return f"{capital(name)} {moved}"
