"""Checking for drift."""

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.drift.evidently_tests import alert_page, judge_with_evidently
from cemcast.drift.store import load_episodes, page_of, save_episodes
from cemcast.drift.watch import watch
from cemcast.forecast.accuracy import score_issued
from cemcast.registry.runs import log_alert
from cemcast.registry.versions import Registry
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace
from cemcast.workspace.issued import load_issued
from cemcast.workspace.store import load_feeds


@step
def check_drift(workspace: Workspace, records: pd.DataFrame, logbook: Logbook) -> list[Episode]:
    """Open and close alert episodes, and give the new ones, whose Evidently pages are kept."""
    registry, settings = Registry(workspace), workspace.settings
    trained = {}
    for product in records["product"].unique():
        with logbook.attempt(f"Loading the champion of {product}"):
            if champion := registry.champion(registry.history(product)):
                trained[product] = champion.forecaster.trained_through

    with logbook.attempt("The drift check"):
        before = load_episodes(workspace)
        scored = score_issued(load_issued(workspace), records, settings)
        episodes = watch(
            records,
            scored,
            before,
            workspace.day,
            settings,
            trained,
            workspace.recall_day("last_drift_check"),
            feeds=load_feeds(workspace),
            judge=judge_with_evidently,
        )
        for episode in episodes[len(before) :]:
            with logbook.attempt("Saving the page of an alert"):
                if page := alert_page(episode, records, scored, settings, trained):
                    write_atomically(workspace.root / page_of(episode), page)
                    log_alert(registry, episode, page)
        if episodes != before:
            save_episodes(workspace, episodes)
        workspace.remember("last_drift_check", workspace.day)
        logbook.events += [episode.event for episode in episodes[len(before) :]]
        return list(episodes[len(before) :])
    return []
