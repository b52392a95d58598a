"""The options that several commands share."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_WORKSPACE = Path("plant")


def day_option(name: str, description: str) -> Any:
    return typer.Option(name, parser=_parse_day, metavar="YYYY-MM-DD", help=description)


def _parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f'"{text}" is not a date. Write it as YYYY-MM-DD.') from None


WorkspaceDir = Annotated[
    Path, typer.Option("--workspace", metavar="DIR", help="The plant's folder.")
]
AsOf = Annotated[
    date | None, day_option("--as-of", "Ignore what was not known by this day. Today by default.")
]
First = Annotated[date | None, day_option("--from", "The first day sampled.")]
Last = Annotated[date | None, day_option("--to", "The last day sampled.")]
Products = Annotated[
    list[str] | None,
    typer.Option("--product", metavar="NAME", help="Only this product. It may be repeated."),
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
