"""A run that did not get as far as its night still shows on the page, in `status` and in news."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from cemcast.errors import InputError
from cemcast.plant.last_runs import note_run
from cemcast.tasks.notifications import notify
from cemcast.tasks.result import RunResult
from cemcast.workspace.folder import Workspace

if TYPE_CHECKING:
    from cemcast.plant.concerns.concern import Assessment
    from cemcast.plant.view import PlantView


def show_as_stored(workspace: Workspace) -> tuple[PlantView | None, Assessment | None]:
    """Write the page from what earlier runs stored, unless the failure prevents that too."""
    from cemcast.plant.concerns.assessing import assess_and_keep
    from cemcast.plant.steering import keep_advice
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.reports.plant.morning import publish_page
    from cemcast.workspace.store import require_store

    with suppress(Exception):  # the run's own failure is the one to tell of
        view = PlantView(StoredPlant.of(workspace, require_store(workspace), Registry(workspace)))
        publish_page(view, assessment := assess_and_keep(view))
        with suppress(InputError, OSError):
            keep_advice(view)
        return view, assessment
    return None, None


@contextmanager
def showing_failure(workspace: Workspace, flow: str) -> Iterator[None]:
    """Note and show a failure of the workspace's writer, send what the page has, and pass it on."""
    try:
        yield
    except Exception as error:
        note_run(workspace, flow, problems := RunResult().with_error(error).problems)
        with suppress(InputError, OSError):  # the failure is then sent by itself
            notify(workspace, flow, problems, *show_as_stored(workspace))
        raise
