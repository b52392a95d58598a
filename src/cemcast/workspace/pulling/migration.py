"""Brings a workspace of format 1 to format 2. Each step can be killed and then taken again."""

from cemcast.errors import DamagedFileError
from cemcast.workspace.folder import Workspace
from cemcast.workspace.kept import format_1
from cemcast.workspace.kept.ledger_file import ledger_path
from cemcast.workspace.state import FORMAT


def migrate(workspace: Workspace) -> None:
    """Back up and keep the old ledger, and then give the folder its new format.

    The caller holds the lock. The next pull replaces the old ledger.
    """
    root, ledger = workspace.root, ledger_path(workspace.root)
    if not format_1.kept_path(root).exists() and _has_old_ledger(workspace):
        format_1.set_aside(root, ledger)
    if workspace.state.format < FORMAT:
        workspace.update(format=FORMAT)


def _has_old_ledger(workspace: Workspace) -> bool:
    path = ledger_path(workspace.root)
    try:
        return path.exists() and format_1.is_format_1(path)
    except DamagedFileError:
        if workspace.state.format < FORMAT:
            raise
        return False
