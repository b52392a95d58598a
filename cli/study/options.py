"""The arguments and options that several studies share."""

from pathlib import Path
from typing import Annotated

import typer

TableFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A table with one header row: CSV or Excel.")
]
InputColumns = Annotated[
    str | None,
    typer.Option(
        "--inputs",
        metavar="C,D",
        help="The columns to learn from. By default, all that describe the experiment.",
    ),
]
AgeColumn = Annotated[
    str | None,
    typer.Option(
        "--age",
        metavar="COLUMN",
        help="The specimen's age, if it is not headed as one. Rows that differ only in age "
        "share a fold.",
    ),
]
LogWorkspace = Annotated[
    Path | None,
    typer.Option(
        "--workspace", metavar="DIR", help="Log to this plant's MLflow store, not to one in --out."
    ),
]
SheetName = Annotated[
    str | None,
    typer.Option(
        "--sheet", metavar="NAME", help="The sheet to read. By default, one with the named columns."
    ),
]
ModelDir = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `study fit` wrote.")]
