"""`status` and `rollback`: which model reigns."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cemcast.cli.console import say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.errors import InputError, suggest

if TYPE_CHECKING:
    from cemcast.workspace.folder import Workspace

app = typer.Typer()


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print it for a program.")] = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Show each product's records, champion and open alerts."""
    from cemcast.registry.status import plant_status
    from cemcast.workspace.folder import open_workspace

    state = plant_status(open_workspace(workspace, as_of))
    print(json.dumps(state, indent=2, default=str) if as_json else "\n".join(_status_lines(state)))


@app.command()
def rollback(
    product: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the plant has several.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Go back to the previous champion."""
    from cemcast.cli.summary import event_line
    from cemcast.registry.versions import Registry
    from cemcast.workspace.folder import locked_workspace

    with locked_workspace(workspace, as_of) as plant:
        registry = Registry(plant)
        history = registry.history(_stored_product(plant, product))
        say(event_line(history.add(registry.roll_back(history)).events[-1]))
    say("`cemcast forecast` uses it now, and the report will after the next run.")


def _stored_product(plant: "Workspace", given: str | None) -> str:
    from cemcast.settings import product_key
    from cemcast.workspace.store import load_records

    stored = sorted(load_records(plant)["product"].unique())
    named = [name for name in stored if given is None or product_key(name) == product_key(given)]
    if len(named) == 1:
        return named[0]
    if given is None:
        raise InputError(f"Say which product with --product: {', '.join(stored)}.")
    raise InputError(f'There is no product "{given}". {suggest(given, stored)}')


def _status_lines(state: dict[str, Any]) -> Iterator[str]:
    yield f"As of {state['as_of']}. Last run: {state['last_run'] or 'none'}."
    yield from (f"Alert since {alert['since']}: {alert['detail']}" for alert in state["alerts"])
    for row in state["products"]:
        yield f"\n{row['product']} ({row['state']})"
        yield f"  {row['samples']:,} samples, {row['labelled']:,} with a result, the last of {row['last_sample']}"
        if row["state"] == "collecting":
            yield f"  A first model needs {row['results_needed']} more."
        if row["champion"]:
            yield f"  Champion: version {row['champion']} of {row['versions']}, models:/{row['model']}@champion"
        for decision in row["decisions"][-1:]:
            yield f"  {decision['date']}, {decision['event'].replace('_', ' ')}: {decision['detail']}"
        yield from (f"  Alert since {alert['since']}: {alert['detail']}" for alert in row["alerts"])
