"""The `cemcast` command. Each command imports what it needs when it runs, so help is instant."""

import atexit
import gc
import os
import sys
import warnings
from contextlib import suppress
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from cemcast import __version__
from cemcast.cli import demo, evidence, files, running, serving, web
from cemcast.cli.console import say
from cemcast.cli.plant import (
    advice,
    champions,
    explain,
    forecasts,
    journal,
    records,
    reports,
    status,
    tables,
)
from cemcast.cli.study import commands as study
from cemcast.errors import InputError, first_line

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    demo,
    files,
    running,
    status,
    records,
    forecasts,
    advice,
    explain,
    journal,
    champions,
    evidence,
    tables,
    web,
    serving,
):
    app.add_typer(commands.app)
app.add_typer(reports.app, name="report")
app.add_typer(study.app, name="study")
app.add_typer(web.users, name="user")


def _print_version(wanted: bool) -> None:
    if wanted:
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
    gc.set_threshold(50_000)  # the libraries' imports make millions of objects that all stay
    atexit.register(gc.freeze)
    warnings.simplefilter("ignore", SyntaxWarning)  # a library's, when it is first compiled
    for stream in sys.stdout, sys.stderr:  # Windows would choose a code page without ₃ or Ç
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="replace")
    try:
        app(_arguments(), prog_name="cemcast")
    except InputError as error:
        say(str(error))
        sys.exit(2)
    except PermissionError as error:
        say(
            f"{error.filename or error}: permission denied. Close any program that has it open, or "
            "name a place that you may write to with --workspace or --out."
        )
        sys.exit(1)
    except OSError as error:
        say(f"{error}. What was stored is safe: put this right, and run the command again.")
        sys.exit(1)
    except Exception as error:
        say(_failure_message(error))
        sys.exit(1)


def _arguments() -> list[str] | None:
    """The arguments as typed, or None where Typer is to stand in for a shell on Windows.

    Typer expands globs there, quoted or not. That suits the folders of `fleet`, but the other
    commands take a glob as one source. A leading ~ is still expanded for them.
    """
    typed = sys.argv[1:]
    return None if typed[:1] == ["fleet"] else list(map(os.path.expanduser, typed))


def _failure_message(error: Exception) -> str:
    """Say in a line what went wrong unexpectedly, and save its traceback to a file."""
    import tempfile
    import traceback

    message = f"cemcast failed: {first_line(error)}"
    with suppress(OSError):
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="cemcast-", suffix=".log", delete=False
        ) as log:
            traceback.print_exception(error, file=log)
        message += f"\nThe details are in {log.name}."
    return message
