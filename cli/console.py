"""What a command shows: results on standard output, everything else on standard error."""

import sys
from contextlib import AbstractContextManager, nullcontext

from cemcast import progress


def say(message: str) -> None:
    """Tell the user something, as plain text."""
    print(message, file=sys.stderr)


def progress_bars() -> AbstractContextManager[None]:
    """Show bars for the work inside the block, if a person is watching."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    if progress.is_shown():  # by the app, or by a block around this one
        return nullcontext()
    console = Console(stderr=True)
    return progress.shown_on(
        Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )
    )
