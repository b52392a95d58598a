"""`study`: lab experiments."""

import typer

app = typer.Typer(
    no_args_is_help=True, help="Analyse a lab experiment: a small table with no dates."
)
