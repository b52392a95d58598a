"""A plant's schedule, checked before any server starts."""

from datetime import datetime

from cronsim import CronSim, CronSimError

from cemcast.errors import InputError
from cemcast.settings import FILE_NAME
from cemcast.workspace.folder import Workspace


def require_schedule(workspace: Workspace) -> None:
    """Refuse a cron line that is malformed, or names a day that never comes."""
    for setting in "nightly", "weekly":
        line = getattr(workspace.settings.schedule, setting)
        if not _is_cron(line):
            raise InputError(
                f'{workspace.root / FILE_NAME}, schedule.{setting}: "{line}" is no cron schedule. '
                'Give the minute, hour, day, month and weekday, as in "0 5 * * *" for five every '
                "morning."
            )


def missed_a_night(workspace: Workspace) -> bool:
    """Whether a plant that was on a schedule before today has not yet run today."""
    days = filter(None, (workspace.state.scheduled_since, workspace.state.last_run))
    return max(days, default=workspace.day) < workspace.day


def _is_cron(line: str) -> bool:
    try:
        return len(line.split()) == 5 and any(CronSim(line, datetime.now()))
    except CronSimError:
        return False
