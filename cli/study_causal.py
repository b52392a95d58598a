"""`study effect` and `study augment`."""

from typing import Annotated

import typer

from cemcast.cli.options import OutDir
from cemcast.cli.study_output import AgeColumn, InputColumns, LogWorkspace, TableFile, run_study

app = typer.Typer()


@app.command()
def effect(
    file: TableFile,
    outcome: Annotated[str, typer.Option(metavar="COLUMN", help="The result, such as strength.")],
    dose: Annotated[str, typer.Option(metavar="COLUMN", help="What you could change.")],
    out: OutDir,
    inputs: Annotated[
        str | None,
        typer.Option(
            metavar="C,D",
            help="The columns to hold fixed. By default, all that don't follow from the dose.",
        ),
    ] = None,
    age: AgeColumn = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="gaussian|paper", help="`paper` is the published forests, for comparison."
        ),
    ] = "gaussian",
    workspace: LogWorkspace = None,
) -> None:
    """Estimate what one more unit of a dose does. FILE may be a plant's export."""
    from cemcast.reports.studies.effect import render_effect
    from cemcast.studies.effect.source import read_effect_table
    from cemcast.studies.effect.study import effect_study
    from cemcast.workspace.folder import settings_if_any

    settings = settings_if_any(workspace) if workspace else None
    run_study(
        "effect",
        file,
        lambda table: effect_study(table, outcome, dose, inputs, age, method),
        render_effect,
        out,
        workspace,
        read=lambda path: read_effect_table(path, [outcome, dose, inputs], settings),
    )


@app.command()
def augment(
    file: TableFile,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="What to predict.")],
    out: OutDir,
    inputs: InputColumns = None,
    components: Annotated[
        str | None,
        typer.Option(
            metavar="C,D",
            help="The inputs that make up a composition. By default, those with a steady sum.",
        ),
    ] = None,
    age: AgeColumn = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Rounds of virtual samples.")] = 3,
    workspace: LogWorkspace = None,
) -> None:
    """Train a network on real and virtual compositions, and keep those only if they help."""
    from cemcast.reports.studies.augment import render_augment
    from cemcast.studies.augment.study import augment_study

    run_study(
        "augment",
        file,
        lambda table: augment_study(table, target, inputs, components, age, rounds),
        render_augment,
        out,
        workspace,
    )
