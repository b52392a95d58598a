"""Getting the records."""

from contextvars import ContextVar

import pandas as pd

from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.folder import Workspace
from cemcast.workspace.pull import Delivery, collect, store_deliveries
from cemcast.workspace.store import load_records

# A command reads the sources before it starts Prefect, and need not read them twice.
read_ahead: ContextVar[list[Delivery] | None] = ContextVar("read_ahead", default=None)


@step
def pull_records(workspace: Workspace, file: str | None, logbook: Logbook) -> pd.DataFrame:
    """Store the lab's new results, and give all records."""
    deliveries = read_ahead.get() or collect(workspace, file)
    logbook.problems += [problem for delivery in deliveries for problem in delivery.problems]
    store, logbook.changes = store_deliveries(workspace, deliveries)
    return store.records(workspace)


@step
def stored_records(workspace: Workspace) -> pd.DataFrame:
    """The records, without a pull."""
    return load_records(workspace)
