"""Where a plant stands, from its workspace and its registry. No model is loaded."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.drift.store import load_episodes
from cemcast.forecast.readiness import readiness
from cemcast.registry.versions import Registry
from cemcast.workspace.folder import Workspace
from cemcast.workspace.store import load_store


def plant_status(workspace: Workspace) -> dict[str, Any]:
    """What `cemcast status --json` prints. The plant's own alerts are about its sources."""
    records = load_store(workspace).records(workspace)
    registry, episodes = Registry(workspace), load_episodes(workspace)
    return {
        "as_of": workspace.day,
        "last_run": workspace.recall_day("last_run"),
        "alerts": _open_alerts("", episodes),
        "products": [_product(p, own, registry, episodes) for p, own in records.groupby("product")],
    }


def _product(
    name: str, records: pd.DataFrame, registry: Registry, episodes: Sequence[Episode]
) -> dict[str, Any]:
    ready = readiness(records, name, registry.workspace.day, registry.workspace.settings)
    history = registry.history(name)
    return {
        "product": name,
        "state": ready.state,
        "samples": ready.samples,
        "labelled": ready.labelled,
        "results_needed": max(ready.needed - ready.labelled, 0),
        "last_sample": records["sampled_at"].max().date(),
        "model": registry.name(name),
        "champion": history.champion,
        "versions": len(history.candidates),
        "decisions": [
            {"date": d.day, "event": d.outcome, "version": d.version, "detail": d.detail}
            for d in history.decisions
        ],
        "alerts": _open_alerts(name, episodes),
    }


def _open_alerts(product: str, episodes: Sequence[Episode]) -> list[dict[str, Any]]:
    return [
        {"since": episode.opened_on, "detail": episode.detail}
        for episode in episodes
        if episode.product == product and episode.closed_on is None
    ]
