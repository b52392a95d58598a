"""A plant's schedule, checked before any server starts."""

import os
from datetime import datetime
from zoneinfo import available_timezones

from cemcast.errors import InputError
from cemcast.settings import FILE_NAME
from cemcast.workspace.folder import Workspace


def require_schedule(workspace: Workspace) -> None:
    """Refuse a cron line that Prefect can't follow, or a time zone that nobody knows."""
    for setting in "nightly", "weekly":
        line = getattr(workspace.settings.schedule, setting)
        if not _is_cron(line):
            raise InputError(
                f'{workspace.root / FILE_NAME}, schedule.{setting}: "{line}" is no cron schedule. '
                'Give the minute, hour, day, month and weekday, as in "0 5 * * *" for five every '
                "morning."
            )
    zone = os.environ.get("TZ", "").removeprefix(":")
    if not (workspace.settings.schedule.timezone or _is_zone(zone)):
        raise InputError(
            f'The environment variable TZ holds "{zone}", which names no time zone. Set it to the '
            "plant's, as in Europe/Istanbul."
        )


def missed_a_night(workspace: Workspace) -> bool:
    """Whether a plant that was on a schedule before today has not yet run today."""
    days = filter(None, (workspace.state.scheduled_since, workspace.state.last_run))
    return max(days, default=workspace.day) < workspace.day


def _is_cron(line: str) -> bool:
    """Ask Prefect's own parser for a next run, since it accepts a day that never comes."""
    from prefect._vendor.croniter import croniter
    from prefect.schedules import Cron

    try:
        Cron(line)
        croniter(line, datetime.now()).get_next()
    except ValueError:
        return False
    return len(line.split()) <= 5  # a sixth field is the second, and * would start 60 runs


def _is_zone(zone: str) -> bool:
    """Whether `TZ` is unset or names a zone or its file. Anything else would be taken for UTC."""
    return not zone or zone.startswith("/") or zone in available_timezones()
