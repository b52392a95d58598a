"""`report month`, `conformity` and `uniformity`. None of them changes the workspace."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, First, Last, OutDir, Products, WorkspaceDir

if TYPE_CHECKING:
    from cemcast.reports.periodic.kinds import ReportKind

app = typer.Typer(no_args_is_help=True, help="Write a page and a workbook for a period.")


class Unit(StrEnum):
    MPA = "MPa"
    PSI = "psi"


@app.command()
def month(
    out: OutDir,
    first: First = None,
    last: Last = None,
    products: Products = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Strength against target, concerns and forecasts. The last whole month by default."""
    _write("month", out, workspace, as_of, first, last, products or ())


@app.command()
def conformity(
    out: OutDir,
    first: First = None,
    last: Last = None,
    products: Products = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Results against EN 197-1 or the plant's own limits. The last 12 months by default."""
    _write("conformity", out, workspace, as_of, first, last, products or ())


@app.command()
def uniformity(
    out: OutDir,
    first: First = None,
    last: Last = None,
    products: Products = None,
    unit: Annotated[Unit, typer.Option(case_sensitive=False, help="Of strength.")] = Unit.MPA,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Scatter and testing error after ASTM C917. The last 12 months by default."""
    _write("uniformity", out, workspace, as_of, first, last, products or (), unit.value)


def _write(name: ReportKind, out: Path, root: Path, as_of: date | None, *asked: Any) -> None:
    from cemcast.reports.outputs import PAGE, WORKBOOK, Output
    from cemcast.reports.periodic.kinds import report_on
    from cemcast.workspace.folder import open_workspace

    plant, output = open_workspace(root, as_of), Output(f"report {name}", out, [], root)
    output.check_folder([PAGE, WORKBOOK])
    with progress_bars():
        report = report_on(plant, name, *asked)
    output.write_folder(report.files())
    print(report.subtitle, *report.lines, sep="\n")
    say(f"Wrote {out / PAGE} and {out / WORKBOOK}.")
