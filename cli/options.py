"""The options that several commands share."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_WORKSPACE = Path("plant")


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f'"{text}" is not a date. Write it as YYYY-MM-DD.') from None


WorkspaceDir = Annotated[
    Path, typer.Option("--workspace", metavar="DIR", help="The plant's folder.")
]
AsOf = Annotated[
    date | None,
    typer.Option(
        "--as-of",
        parser=parse_day,
        metavar="YYYY-MM-DD",
        help="Ignore what was not known by this day. Today by default.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of CSV files that are not UTF-8, such as cp1252."),
]
SetPoints = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="INPUT=VALUE", help="Such as blaine=420,so3=2.9."),
]
OutDir = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")]
File = Annotated[
    str, typer.Argument(metavar="FILE", help="A CSV, Excel or Parquet file, a folder or a glob.")
]
