"""`study`: lab experiments."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, OutDir
from cemcast.cli.study.options import (
    AgeColumn,
    InputColumns,
    LogWorkspace,
    ModelDir,
    SheetName,
    TableFile,
)
from cemcast.cli.study.output import naming_file, reader, study_run

app = typer.Typer(
    no_args_is_help=True, help="Analyse a lab experiment: a small table with no dates."
)


def _column(description: str) -> Any:
    return typer.Option(metavar="COLUMN", help=description)


def _measurement(description: str) -> Any:
    return typer.Option(metavar="NUMBER|COLUMN", help=description)


def _pairs(description: str) -> Any:
    return typer.Option(metavar="NAME=VALUE,…", help=description)


@app.command()
def example(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")] = Path(
        "hydration_heat.csv"
    ),
) -> None:
    """Write a published table of hydration heat, to try the studies on."""
    from cemcast.records.parsing.tables import read_table
    from cemcast.reports.outputs import Output, header_of
    from cemcast.reports.sheets import write_table
    from cemcast.studies.tables.example import CREDIT, example_table

    table = example_table()

    def is_unchanged(file: Path) -> bool:
        rows = table.to_numpy().tolist()
        return header_of(file) == list(table) and read_table(file).to_numpy().tolist() == rows

    Output("study example", out, [], DEFAULT_WORKSPACE).check_table(is_unchanged)
    write_table(table, out)
    say(f"Wrote {out}: {CREDIT}")
    say(f'Try: cemcast study fit "{out}" --targets heat_72h,peak_rate --out heat')


@app.command()
def fit(
    file: TableFile,
    targets: Annotated[str, typer.Option(metavar="A,B", help="The columns to predict.")],
    out: OutDir,
    inputs: InputColumns = None,
    age: AgeColumn = None,
    test: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help='Rows to score on only. A column can also mark rows as "test".'
        ),
    ] = None,
    sheet: SheetName = None,
    workspace: LogWorkspace = None,
) -> None:
    """Compare learners on unseen mixes, and save the chosen model."""
    with study_run("fit", out, workspace, file, test) as run:
        from cemcast.reports.studies.fit import render_fit
        from cemcast.studies.fit.study import fit_study

        rows = reader(None, targets)(test) if test else None
        run(
            lambda t: fit_study(t, targets, inputs, age, rows),
            render_fit,
            reader(sheet, targets, inputs, age),
        )


@app.command()
def predict(
    model: ModelDir,
    file: TableFile,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv or .xlsx file. Standard output by default."),
    ] = None,
    sheet: SheetName = None,
) -> None:
    """Add predictions and 90% ranges to a table, and mark rows outside the data."""
    from cemcast.reports.outputs import Output, header_of
    from cemcast.reports.sheets import to_csv, write_table
    from cemcast.studies.fit.model import StudyModel

    if out:
        Output("study predict", out, [file], DEFAULT_WORKSPACE).check_table(
            lambda old: header_of(old)[-2:] == ["outside", "outside_reason"]
        )
    saved = StudyModel.load(model)
    table = reader(sheet, saved.inputs.columns)(file)
    with progress_bars(), naming_file(file):
        predicted = saved.predict(table)
    if out:
        write_table(predicted, out)
    else:
        print(to_csv(predicted), end="")
    outside = int(predicted["outside"].sum())
    warning = f" Outside the data, so not to be trusted: {outside}." if outside else ""
    for note in table.attrs["notes"]:
        say(note)
    say(f"Rows predicted: {len(predicted):,}.{warning}")


@app.command()
def formula(
    file: TableFile,
    target: Annotated[str, _column("What to predict.")],
    out: OutDir,
    water_cement: Annotated[str | None, _column("The ratio of water to cement or binder.")] = None,
    water: Annotated[str | None, _column("The amount of water, if there is no ratio.")] = None,
    binders: Annotated[
        str | None, typer.Option(metavar="C,D", help="The amounts that water is divided by.")
    ] = None,
    age: AgeColumn = None,
    admixture: Annotated[str | None, _column("Li2CO3 or another dose, for Equation 7.")] = None,
    air: Annotated[str | None, _column("Air in %, for Feret and Powers.")] = None,
    hydration: Annotated[str | None, _column("The degree of hydration, for Powers.")] = None,
    sheet: SheetName = None,
    workspace: LogWorkspace = None,
) -> None:
    """Fit closed-form laws, and print the best as a formula for Excel.

    Columns with the usual headers need not be named.
    """
    with study_run("formula", out, workspace, file) as run:
        from cemcast.reports.studies.formula import render_formulas
        from cemcast.studies.formula.study import formula_study

        columns = (target, water_cement, water, binders, age, admixture, air, hydration)
        run(lambda t: formula_study(t, *columns), render_formulas, reader(sheet, *columns))


@app.command()
def hydrate(
    out: OutDir,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A table of measured pastes.")
    ] = None,
    water_cement: Annotated[str | None, _measurement("By mass; 0.3 if none is known.")] = None,
    porosity: Annotated[str | None, _measurement("In % of the paste's volume.")] = None,
    total_water: Annotated[str | None, _measurement("In g per 100 g ignited.")] = None,
    bound_water: Annotated[str | None, _measurement("In g per 100 g ignited.")] = None,
    paste_density: Annotated[str | None, _measurement("Of the dried paste, in g/cm³.")] = None,
    oxides: Annotated[list[str] | None, _pairs("CaO, Al2O3, Fe2O3, FeO and SiO2, in %.")] = None,
    cement_density: Annotated[float, typer.Option(metavar="NUMBER", help="In g/cm³.")] = 3.15,
    sheet: SheetName = None,
    workspace: LogWorkspace = None,
) -> None:
    """Phase volumes of a calcium aluminate paste, and the degree behind a porosity."""
    with study_run("hydrate", out, workspace, file) as run:
        from cemcast.reports.studies.hydrate import render_hydration
        from cemcast.studies.hydrate.study import hydrate_study

        given = (water_cement, porosity, total_water, bound_water, paste_density)
        read = reader(sheet, *given, ["w/c", "porosity", "bound water"])
        run(lambda t: hydrate_study(t, *given, oxides, cement_density), render_hydration, read)


@app.command()
def design(
    model: ModelDir,
    factors: Annotated[list[str], _pairs("The CO2 or cost of one unit of each ingredient.")],
    out: OutDir,
    at_least: Annotated[list[str] | None, _pairs("What a target's lower end must reach.")] = None,
    at_most: Annotated[list[str] | None, _pairs("What its upper end must stay under.")] = None,
    bounds: Annotated[
        list[str] | None, _pairs("An input's value or span: age=28, cement=250:400, slag=:100.")
    ] = None,
    workspace: LogWorkspace = None,
) -> None:
    """Find the mixes of least CO2 or cost that meet a target, near the tested ones."""
    with study_run("design", out, workspace) as run:
        from cemcast.reports.studies.design import render_design
        from cemcast.studies.design.study import design_study

        run(lambda _: design_study(model, factors, at_least, at_most, bounds), render_design)


@app.command()
def effect(
    file: TableFile,
    outcome: Annotated[str, _column("The result, such as strength.")],
    dose: Annotated[str, _column("What you could change.")],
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
    sheet: SheetName = None,
    workspace: LogWorkspace = None,
) -> None:
    """Estimate what one more unit of a dose does. FILE may be a plant's export."""
    with study_run("effect", out, workspace, file) as run:
        from cemcast.reports.studies.effect import render_effect
        from cemcast.studies.effect.source import read_effect_table
        from cemcast.studies.effect.study import effect_study
        from cemcast.workspace.folder import settings_if_any

        settings = settings_if_any(workspace) if workspace else None
        run(
            lambda table: effect_study(table, outcome, dose, inputs, age, method),
            render_effect,
            lambda path: read_effect_table(path, [outcome, dose, inputs], settings, sheet),
        )


@app.command()
def augment(
    file: TableFile,
    target: Annotated[str, _column("What to predict.")],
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
    sheet: SheetName = None,
    workspace: LogWorkspace = None,
) -> None:
    """Train a network on real and virtual compositions, and keep those only if they help."""
    with study_run("augment", out, workspace, file) as run:
        from cemcast.reports.studies.augment import render_augment
        from cemcast.studies.augment.study import augment_study

        run(
            lambda table: augment_study(table, target, inputs, components, age, rounds),
            render_augment,
            reader(sheet, target, inputs, components),
        )
