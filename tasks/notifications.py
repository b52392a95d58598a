"""Notifications through Apprise: one message a run, with all that has not been told yet.

The news is derived from the stored state, so what a crash or a dead address kept back goes out
with the next run. Prefect is not imported here, since a run may fail before it starts.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from cemcast.errors import InputError
from cemcast.settings import FILE_NAME, Notify, Settings
from cemcast.tasks.logbook import Logbook
from cemcast.workspace.folder import Workspace, open_workspace, read_facts, require_known_format
from cemcast.workspace.notified import Told

if TYPE_CHECKING:
    from apprise import NotifyBase

STALE = timedelta(days=30)
FLOWS = ("nightly", "retrain")

logging.getLogger("apprise").propagate = False  # its logs repeat the addresses


def start_listening(workspace: Workspace) -> None:
    """Note the day on which there first was an address. What happened before is no news."""
    if _addresses(workspace):
        workspace.remember("notify_env", workspace.settings.notify.urls_env)
        if not workspace.recall("notify_since"):
            workspace.remember("notify_since", workspace.day)
        _marks(workspace, FLOWS[0])  # while the disk has room for the folders


def notify(workspace: Workspace, flow: str, logbook: Logbook) -> None:
    """Send each address what it has not had. A failure is told again only after it has ended."""
    if not _addresses(workspace):
        return
    from cemcast.reports.plant.news import failure_news, message, news_of

    since = max(workspace.recall_day("notify_since") or workspace.day, workspace.day - STALE)
    failures = [failure_news(problem) for problem in logbook.problems]
    news = list(news_of(logbook.view, since)) if logbook.view else []
    told_news, told_failures = _marks(workspace, flow)
    owed = [(item, told_failures) for item in failures] + [(item, told_news) for item in news]
    services = _services(workspace, logbook)
    with FileLock(told_news.folder.with_name(".lock")):
        told_failures.keep_only(item.key for item in failures)
        for address, (place, service) in services.items():
            unsent = [(item, told) for item, told in owed if not told.has(item.key, address)]
            if not unsent:
                continue
            failed = unsent[0][1] is told_failures
            if _send(service, *message(workspace.name, [item for item, _ in unsent], failed)):
                for item, told in unsent:
                    told.add(item.key, address, list(services))
            else:
                logbook.problems.append(
                    f"{place} ({service.service_name}) did not take the notification. Check that "
                    "address; the next run will try again."
                )


def notify_of_failure(root: Path, flow: str, logbook: Logbook) -> None:
    """Notify without an open workspace, whose settings may be what is broken."""
    with suppress(InputError, OSError):  # a folder that isn't ours can't keep a mark
        notify(_as_far_as_readable(root), flow, logbook)


@contextmanager
def early_failure_told(root: Path, flow: str) -> Iterator[None]:
    """Notify of a failure that comes before the flow starts, and pass it on."""
    try:
        yield
    except Exception as error:
        logbook = Logbook()
        logbook.note_failure("The run", error)
        notify_of_failure(root, flow, logbook)
        raise


def _as_far_as_readable(root: Path) -> Workspace:
    require_known_format(root)
    try:
        return open_workspace(root)
    except InputError:
        if not (root / FILE_NAME).is_file():
            raise
        last_known = Notify(urls_env=read_facts(root).get("notify_env", Notify().urls_env))
        return Workspace(root.resolve(), Settings(notify=last_known), date.today())


def _addresses(workspace: Workspace) -> str:
    return os.environ.get(workspace.settings.notify.urls_env, "").strip()


def _marks(workspace: Workspace, flow: str) -> tuple[Told, Told]:
    """Each flow has its own failures: a good retrain says nothing about a source that is down."""
    folder = workspace.root / "notifications"
    for name in "news", *FLOWS:
        (folder / name).mkdir(parents=True, exist_ok=True)
    return Told(folder / "news"), Told(folder / flow)


def _services(workspace: Workspace, logbook: Logbook) -> dict[str, tuple[str, "NotifyBase"]]:
    """Each address's place in the variable and its service, by a name that holds no secret."""
    from apprise import Apprise
    from apprise.utils.parse import parse_urls

    services: dict[str, tuple[str, NotifyBase]] = {}
    given = dict.fromkeys(parse_urls(_addresses(workspace)) or [""])
    for number, url in enumerate(given, start=1):
        place = f"Address {number} in {workspace.settings.notify.urls_env}"
        if (service := Apprise.instantiate(url)) is None:
            logbook.problems.append(
                f"{place} is not one that Apprise knows. Write it as in "
                "mailtos://user:password@example.com or jsons://example.com/hook."
            )
            continue
        name = service.url(privacy=True)
        services[f"{name} {number}" if name in services else name] = place, service
    return services


def _send(service: "NotifyBase", title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat

    return bool(Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT))
