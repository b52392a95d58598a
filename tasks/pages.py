"""The pages that a run writes."""

from cemcast.drift.episodes import Check
from cemcast.drift.evidently_tests import alert_page
from cemcast.drift.store import page_of
from cemcast.night.sequence import Night
from cemcast.plant.stored import StoredPlant
from cemcast.registry.runs import log_alert
from cemcast.registry.versions import Registry
from cemcast.workspace.files import write_atomically


def save_alert_pages(plant: StoredPlant, night: Night, registry: Registry) -> None:
    """Give each open alert that lacks one its Evidently page, in MLflow and in the workspace."""
    for episode in night.episodes:
        path = plant.workspace.root / page_of(episode)
        if episode.closed_on or episode.check == Check.SILENCE or path.exists():
            continue
        given = plant.records, plant.scored, plant.settings, night.baselines
        if page := alert_page(episode, *given, plant.journal):
            log_alert(registry.tracking, plant.workspace, episode, page)
            write_atomically(path, page)  # last, so that a run which is cut short tries again
