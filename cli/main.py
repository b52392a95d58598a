"""The `cemcast` command. Each command imports what it needs when it runs, so help is instant."""

import sys
from typing import Annotated

import typer

from cemcast import __version__
from cemcast.cli import evidence, study
from cemcast.cli.console import say
from cemcast.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(evidence.app)
app.add_typer(study.app, name="study")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cemcast {__version__}")
        raise typer.Exit


@app.callback()
def cemcast(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Forecast 28-day cement strength from the lab's records."""


def main() -> None:
    """Run a command. Bad input ends it with one message and exit code 2."""
    try:
        app(prog_name="cemcast")
    except InputError as error:
        say(str(error))
        sys.exit(2)
