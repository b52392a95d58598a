"""The alert episodes and their Evidently pages, as a workspace keeps them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from cemcast.drift.episodes import Episode
from cemcast.workspace.files import RESTORE_OR_DELETE, reading, write_atomically
from cemcast.workspace.folder import Workspace

_EPISODES = TypeAdapter(tuple[Episode, ...])


def load_episodes(workspace: Workspace) -> tuple[Episode, ...]:
    """The episodes as they stood on the workspace's day."""
    path, day = _episodes_path(workspace), workspace.day
    with reading(path, RESTORE_OR_DELETE):
        episodes = _EPISODES.validate_json(path.read_bytes() if path.exists() else "[]")
    return tuple(
        replace(episode, closed_on=None) if (episode.closed_on or day) > day else episode
        for episode in episodes
        if episode.opened_on <= day
    )


def save_episodes(workspace: Workspace, episodes: Sequence[Episode]) -> None:
    write_atomically(_episodes_path(workspace), _EPISODES.dump_json(tuple(episodes), indent=2))


def page_of(episode: Episode) -> str:
    """Where an episode's Evidently page is, from the workspace's root."""
    return f"alerts/{episode.id}.html"


def _episodes_path(workspace: Workspace) -> Path:
    return workspace.root / "alerts" / "episodes.json"
