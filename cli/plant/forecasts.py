"""`forecast`: what the champions say. It does not change the workspace."""

from pathlib import Path
from typing import Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, Encoding, SetPoints, WorkspaceDir
from cemcast.errors import InputError

app = typer.Typer()


@app.command()
def forecast(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Analyses to forecast. They need no strengths."),
    ] = None,
    set_points: SetPoints = None,
    every: Annotated[
        bool, typer.Option("--all", help="List every forecast issued, with its result.")
    ] = False,
    product: Annotated[str | None, typer.Option(metavar="NAME", help="All by default.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save as .csv or .xlsx; else print CSV.")
    ] = None,
    encoding: Encoding = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Forecast the samples still curing, a file's analyses, or a change.

    With --set, each mill's latest sample is forecast as if it had been made so.
    """
    from cemcast.plant import asking
    from cemcast.plant.inquiries.sent import forecasts_of_file
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.records.parsing.set_points import parse_set_points
    from cemcast.registry.versions import Registry
    from cemcast.reports.outputs import Output, header_of
    from cemcast.reports.sheets import to_csv, write_forecasts
    from cemcast.wording import count
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import require_store

    if every and (file is not None or set_points):
        raise InputError("--all lists the forecasts that were issued. Leave out FILE and --set.")
    folder = open_workspace(workspace, as_of)
    if out:
        output = Output("forecast", out, [Path(file)] if file else [], workspace)
        output.check_table(lambda saved: asking.are_forecast_columns(header_of(saved)))
    with progress_bars():
        plant = StoredPlant.of(folder, require_store(folder), Registry(folder))
        name = None if product is None else plant.store.product_called(product)
        moves = parse_set_points(set_points or (), plant.records.columns, plant.settings)
        if file is not None:
            answer = forecasts_of_file(plant, file, moves, name, encoding)
        elif moves:
            answer = asking.forecasts_if_set(plant, moves, name)
        elif every:
            answer = asking.issued_forecasts(plant).of(name)
        else:
            answer = asking.curing_forecasts(PlantView(plant)).of(name)
    if out:
        write_forecasts(answer.rows, out, plant.settings)
        say(f"Wrote {count(len(answer.rows), 'forecast')} to {out}.")
    else:
        print(to_csv(answer.rows), end="")
    for note in answer.notes:
        say(note)
