"""`forecast` and `explain`: what the champions say. Neither changes the workspace."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from cemcast.cli.console import say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.errors import InputError

app = typer.Typer()

COLUMNS = ["sampled_at", "sample_id", "product", "stage", "forecast", "lower", "upper", "risk"]


@app.command()
def forecast(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save as .csv or .xlsx; else print CSV.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Give the forecasts of the samples that are still curing."""
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.reports.outputs import Output, header_of
    from cemcast.reports.sheets import to_csv, write_forecasts
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import require_store

    plant = open_workspace(workspace, as_of)
    if out:
        Output("forecast", out, [], workspace).check_table(
            lambda file: header_of(file) == [*COLUMNS, "model_version"]
        )
    view = PlantView(StoredPlant.of(plant, require_store(plant), Registry(plant)))
    rows = view.forecasts.reindex(columns=[*COLUMNS, "model_version"])
    rows = rows.sort_values(["sampled_at", "product", "sample_id"], ignore_index=True)
    if out:
        write_forecasts(rows, out, plant.settings)
        say(f"Wrote {len(rows)} forecasts to {out}.")
    else:
        print(to_csv(rows), end="")
    losses = {name: p.history.loss for name, p in view.product_days.items() if p.history.loss}
    for name, loss in losses.items():
        say(f"{name} has no forecasts. {loss.detail} `cemcast run` trains a new model.")
    if losses:
        return
    if not view.descriptions:
        say(f"No product had a model on {plant.day}. `cemcast status` says why.")
    elif rows.empty:
        last = view.records["sampled_at"].max().date()
        say(f"No sample is curing on {plant.day}. For the last ones, add --as-of {last}.")


@app.command()
def explain(
    sample: Annotated[str, typer.Argument(metavar="SAMPLE", help="The sample's number.")],
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Show what pushed a sample's latest forecast up or down."""
    from cemcast.night.steps import with_champion, with_forecasts
    from cemcast.plant.stored import StoredPlant
    from cemcast.records.timeline import due_on
    from cemcast.registry.versions import Registry
    from cemcast.reports.drivers import describe
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import require_store

    plant = open_workspace(workspace, as_of)
    store = require_store(plant)
    records = store.records
    named = records[records["sample_id"].str.casefold() == sample.strip().casefold()]
    if named.empty:
        raise InputError(f'No sample is numbered "{sample}". `cemcast forecast` lists the numbers.')

    # Labs reuse numbers: take the latest, on the last night that it was awaited.
    due = due_on(named, plant.settings.target_age).max().date()
    curing = plant.day <= due and named[plant.settings.target].tail(1).isna().all()
    last_night = min(due - timedelta(days=1), plant.state.last_run or due)
    then = plant if curing else replace(plant, day=last_night)
    known, texts = StoredPlant.of(then, replace(store, day=then.day), Registry(then)), []
    for name in sorted(set(named["product"]) & set(known.records_of)):
        if forecasts := with_forecasts(known, with_champion(known, name)).forecasts:
            parts = forecasts.explanation
            parts = parts[parts["sample_id"].isin(named["sample_id"])]
            texts += [describe(own) for _, own in parts.groupby("sampled_at")]
    if not texts:
        raise InputError(
            f'Sample "{sample}" has no forecast: its product had no model while it was curing. '
            "`cemcast forecast` lists the samples that have one."
        )
    print("\n\n".join(texts))
