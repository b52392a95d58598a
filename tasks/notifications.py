"""Notifications through Apprise: one message a run, with all that has not been told yet.

The news is derived from the stored state, so what a crash or a dead address kept back goes out
with the next run. Prefect is not imported here, since a run may fail before it starts.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from cemcast.errors import DamagedFileError, InputError
from cemcast.plant.last_runs import NIGHTLY, cause_of, last_runs
from cemcast.settings import FILE_NAME, Notify, Settings, load_settings
from cemcast.tasks.result import RunResult
from cemcast.workspace.folder import Workspace, open_workspace
from cemcast.workspace.state import read_state
from cemcast.workspace.told.notified import Notified

if TYPE_CHECKING:
    from apprise import NotifyBase

    from cemcast.plant.concerns.concern import Assessment
    from cemcast.plant.view import PlantView

STALE = timedelta(days=30)
FLOWS = (NIGHTLY, "retrain")

logging.getLogger("apprise").propagate = False  # its logs repeat the addresses


def start_listening(workspace: Workspace) -> None:
    """Note the day on which there first was an address. What happened before is no news."""
    if _addresses(workspace):
        since = workspace.state.notify_since or workspace.day
        workspace.update(notify_env=workspace.settings.notify.urls_env, notify_since=since)
        _marks(workspace, FLOWS[0])  # while the disk has room for the folders


def notify(
    workspace: Workspace,
    flow: str,
    problems: Sequence[str],
    view: PlantView | None = None,
    assessment: Assessment | None = None,
) -> list[str]:
    """Send each address what it has not had, and give a sentence on each one that failed.

    A problem is sent again only after a run of the same flow, or a good nightly run, has gone
    without it.
    """
    if not _addresses(workspace):
        return []
    from cemcast.reports.plant.news import failure_news, message, news_of

    failures = [failure_news(problem) for problem in problems]
    news = list(news_of(view, assessment, _news_since(workspace))) if view and assessment else []
    news_marks, failure_marks = _marks(workspace, flow)
    owed = [(item, failure_marks) for item in failures] + [(item, news_marks) for item in news]
    services, undelivered = _services(workspace)
    with FileLock(news_marks.folder.with_name(".lock")):
        # A command that was refused has not gone without the failures that are still noted.
        noted = [each.text for each in last_runs(workspace).failures if each.flow == flow]
        failure_marks.keep_only(map(cause_of, [*problems, *noted]))
        for other in FLOWS if flow == NIGHTLY and not problems else ():
            _marks(workspace, other)[1].keep_only(())
        for address, (place, service) in services.items():
            for item in news:
                if any(news_marks.has(key, address) for key in item.former_keys):
                    news_marks.add(item.key, address, list(services))
            unsent = [(item, marks) for item, marks in owed if not marks.has(item.key, address)]
            if not unsent:
                continue
            failed = unsent[0][1] is failure_marks
            if _send(service, *message(workspace.name, [item for item, _ in unsent], failed)):
                for item, marks in unsent:
                    marks.add(item.key, address, list(services))
            else:
                undelivered.append(
                    f"{place} ({service.service_name}) did not take the notification. Check that "
                    "address; the next run will try again."
                )
    return undelivered


def notify_of_failure(root: Path, flow: str, result: RunResult) -> None:
    """Notify without an open workspace, whose settings may be what is broken."""
    with suppress(InputError, OSError):  # a folder that isn't ours can't keep a mark
        notify(_as_far_as_readable(root), flow, result.problems)


@contextmanager
def notifying_of_failure(root: Path, flow: str) -> Iterator[None]:
    """Notify of a failure that comes before the flow starts, and pass it on."""
    try:
        yield
    except Exception as error:
        notify_of_failure(root, flow, RunResult().with_error(error))
        raise


def _as_far_as_readable(root: Path) -> Workspace:
    """One of the settings and the state is enough to know the addresses."""
    try:
        state = read_state(root)
    except DamagedFileError:
        return Workspace(root.resolve(), load_settings(root / FILE_NAME), date.today())
    try:
        return open_workspace(root)
    except InputError:
        if not (state.id or (root / FILE_NAME).is_file()):
            raise
        last_known = Settings(notify=Notify(urls_env=state.notify_env))
        return Workspace(root.resolve(), last_known, date.today())


def _addresses(workspace: Workspace) -> str:
    return os.environ.get(workspace.settings.notify.urls_env, "").strip()


def _news_since(workspace: Workspace) -> date:
    return max(workspace.state.notify_since or workspace.day, workspace.day - STALE)


def _marks(workspace: Workspace, flow: str) -> tuple[Notified, Notified]:
    """Each flow has its own failures: a good retrain says nothing about a source that is down."""
    folder = workspace.root / "notifications"
    for name in "news", *FLOWS:
        (folder / name).mkdir(parents=True, exist_ok=True)
    return Notified(folder / "news"), Notified(folder / flow)


def _services(workspace: Workspace) -> tuple[dict[str, tuple[str, NotifyBase]], list[str]]:
    """Each address's place and service, by a name that holds no secret; and the bad addresses."""
    from apprise import Apprise
    from apprise.utils.parse import parse_urls

    services: dict[str, tuple[str, NotifyBase]] = {}
    given, unknown = dict.fromkeys(parse_urls(_addresses(workspace)) or [""]), []
    for number, url in enumerate(given, start=1):
        place = f"Address {number} in {workspace.settings.notify.urls_env}"
        if (service := Apprise.instantiate(url)) is None:
            unknown.append(
                f"{place} is not one that Apprise knows. Write it as in "
                "mailtos://user:password@example.com or jsons://example.com/hook."
            )
            continue
        name = service.url(privacy=True)
        services[f"{name} {number}" if name in services else name] = place, service
    return services, unknown


def _send(service: NotifyBase, title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat, OverflowMode

    if service.overflow_mode == OverflowMode.UPSTREAM:  # which leaves a long message to be refused
        service.overflow_mode = OverflowMode.SPLIT
    return bool(Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT))
