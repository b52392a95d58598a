"""`backtest` and `compare`: the evidence, on the user's own data."""

import typer

app = typer.Typer()
