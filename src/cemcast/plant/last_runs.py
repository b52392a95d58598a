"""What went wrong in the latest runs, kept so that a later look at the plant still shows it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace

NIGHTLY = "nightly"
KILLED = "The run was stopped from outside. The next one finishes its work."


class Failure(BaseModel):
    flow: str
    text: str
    since: date


class LastRuns(BaseModel):
    """Each flow's failures, and the damage that the last run found and got past on its `day`."""

    day: date = date.min
    failures: tuple[Failure, ...] = ()
    notices: tuple[str, ...] = ()


def cause_of(problem: str) -> str:
    """A problem without a library's own words, which may differ from hour to hour."""
    return problem.partition(" failed: ")[0]


def last_runs(workspace: Workspace) -> LastRuns:
    """What was known on the workspace's day."""
    with suppress(OSError, ValueError):  # the next run writes it anew
        noted = LastRuns.model_validate_json(_path(workspace).read_bytes())
        failures = tuple(each for each in noted.failures if each.since <= workspace.day)
        notices = noted.notices if noted.day <= workspace.day else ()
        return LastRuns(failures=failures, notices=notices)
    return LastRuns()


def note_run(
    workspace: Workspace, flow: str, problems: Sequence[str], notices: Sequence[str] = ()
) -> None:
    """Replace a flow's failures. A good nightly run does every flow's work, and so ends all."""
    earlier = last_runs(workspace).failures
    since = {cause_of(each.text): each.since for each in earlier}
    others = [each for each in earlier if each.flow != flow and (problems or flow != NIGHTLY)]
    own = [
        Failure(flow=flow, text=text, since=since.get(cause_of(text), workspace.day))
        for text in problems
    ]
    noted = LastRuns(day=workspace.day, failures=(*own, *others), notices=tuple(notices))
    with suppress(OSError):  # a full disk is the failure to tell of, and not this
        if noted.failures or noted.notices:
            write_atomically(_path(workspace), noted.model_dump_json(indent=2))
        else:
            _path(workspace).unlink(missing_ok=True)


def _path(workspace: Workspace) -> Path:
    return workspace.root / "concerns" / "last-runs.json"
