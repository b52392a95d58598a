"""`advise`: today's set points. It does not change the workspace."""

from typing import Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir

app = typer.Typer()


@app.command()
def advise(
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows for a program.")] = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Say what each mill should change, and what is given away."""
    from cemcast.plant.steering import require_advice, rows_of
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.reports.plant.steering import steering_lines
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import require_store

    folder = open_workspace(workspace, as_of)
    with progress_bars():
        view = PlantView(
            StoredPlant.of(folder, require_store(folder), Registry(folder)), recalls=True
        )
        made = [product for product in view.products if not product.idle]
    if as_json:
        print(rows_of(view).to_json(orient="records", indent=2, force_ascii=False))
    for product in made:
        if as_json:
            for need in product.advice.needs:
                say(f"{product.name}: {need}")
        else:
            print(product.name, *steering_lines(product), sep="\n  ")
    if not made:
        say(f"There is no advice: no cement was sampled in the three months to {view.as_of}.")
    require_advice(view)
