"""`tables`: the plant as CSV files for Power BI."""

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, OutDir, WorkspaceDir

app = typer.Typer()


@app.command()
def tables(out: OutDir, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Save the records, forecasts and concerns as tables for Power BI."""
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.reports.outputs import Output
    from cemcast.reports.sheets import to_csv_file
    from cemcast.reports.tables import COLUMNS, plant_tables
    from cemcast.wording import count
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import require_store

    folder, output = open_workspace(workspace, as_of), Output("tables", out, [], workspace)
    output.check_folder([f"{name}.csv" for name in COLUMNS])
    with progress_bars():
        plant = StoredPlant.of(folder, require_store(folder), Registry(folder))
        made = plant_tables(PlantView(plant))
    output.write_folder({f"{name}.csv": to_csv_file(table) for name, table in made.items()})
    say(f"Wrote {len(made)} tables of {count(len(plant.records), 'sample')} to {out}.")
