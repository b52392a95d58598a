"""`records` and `accept`: what is stored, how it has changed, and what waits for a yes."""

from pathlib import Path
from typing import Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.errors import InputError

app = typer.Typer()


@app.command()
def records(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save as .csv or .xlsx; else print CSV.")
    ] = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="List every correction, move and withdrawal.")
    ] = False,
    held: Annotated[bool, typer.Option("--held", help="List what waits for your yes.")] = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Give the stored records as of a day, or their changes."""
    import pandas as pd

    from cemcast.reports.outputs import Output
    from cemcast.reports.sheets import to_csv
    from cemcast.wording import count
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import require_store

    if changes and held:
        raise InputError("Give either --changes or --held.")
    with progress_bars():
        store = require_store(open_workspace(workspace, as_of))
    if held:
        table = pd.DataFrame([(h.id, h.text) for h in store.held], columns=["id", "question"])
    else:
        table = store.changes if changes else store.records
    if out:
        Output("records", out, [], workspace).write_listed_table(table)
        say(f"Wrote {count(len(table), 'row')} to {out}.")
    else:
        print(to_csv(table), end="")
    if store.held and not held:
        say(f"{count(len(store.held), 'question')} to answer: see `cemcast records --held`.")


@app.command()
def accept(
    id_: Annotated[str, typer.Argument(metavar="ID", help="As `records --held` lists it.")],
    sample: Annotated[
        str | None,
        typer.Option(metavar="NUMBER", help="The sample that a held row is. Else it is a new one."),
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Say yes to a held row or a large withdrawal."""
    from cemcast.plant.changing.upkeep import put_right
    from cemcast.reports.plant.summary import stored_lines
    from cemcast.workspace import pull
    from cemcast.workspace.folder import locked_workspace

    with progress_bars(), locked_workspace(workspace, as_of) as plant:
        notices = put_right(plant).notices
        changes = pull.accept(plant, id_, sample)
    for line in *notices, *stored_lines(changes), "The next run brings the report up to date.":
        say(line)
