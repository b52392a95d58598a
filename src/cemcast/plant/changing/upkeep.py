"""What every writer does first, so that no earlier mishap leaves the plant stuck."""

import shutil
from dataclasses import replace
from datetime import date

from cemcast.drift.store import load_episodes, save_episodes
from cemcast.plant.concerns.record import set_aside_if_damaged
from cemcast.plant.stored import last_day_of_work
from cemcast.workspace.folder import Workspace
from cemcast.workspace.inventory import Damage, set_damage_aside
from cemcast.workspace.pull import take_back_arrivals
from cemcast.workspace.pulling.migration import migrate
from cemcast.workspace.store import load_store
from cemcast.workspace.told.advised import drop_advised_after
from cemcast.workspace.told.issued import drop_issued_after


def put_right(workspace: Workspace) -> Damage:
    """Migrate, set damaged files aside, and take back what was done as of a day yet to come."""
    migrate(workspace)
    damage, last_run = set_damage_aside(workspace.root), workspace.state.last_run
    damage = replace(damage, notices=damage.notices + set_aside_if_damaged(workspace))
    if last_run is None or last_run <= workspace.today:
        return damage
    backup = _take_back_the_future(workspace, last_run)
    notice = (
        f"The last run was as of {last_run}, a day that has not come, so its forecasts, alerts and "
        f"verdicts were taken back. The records stay, and the files as they were are in {backup}."
    )
    return replace(damage, notices=(*damage.notices, notice))


def _take_back_the_future(workspace: Workspace, last_run: date) -> str:
    """The registry does the same to its verdicts when it is next settled."""
    today = replace(workspace, day=workspace.today)
    last_real_run = last_day_of_work(today, load_store(workspace))
    workspace.require_not_before(last_real_run)

    backup = workspace.root / f"backup-{last_run}"
    for name in "records", "forecasts", "advice", "alerts", "concerns":
        if (workspace.root / name).exists() and not (backup / name).exists():
            shutil.copytree(workspace.root / name, backup / name)
    take_back_arrivals(workspace)
    drop_issued_after(today)
    drop_advised_after(today)
    save_episodes(workspace, load_episodes(today))
    state = dict(workspace.state.without_days_after(today.day))
    workspace.update(**state | {"last_run": last_real_run})
    return str(backup)
