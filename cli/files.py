"""`read` and `init`: what cemcast makes of a lab's file."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, Encoding, WorkspaceDir

if TYPE_CHECKING:
    import pandas as pd

    from cemcast.workspace.exports import Files

app = typer.Typer()

MOST_FINDINGS = 200


@app.command()
def read(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="A file, folder or glob. By default, every source."),
    ] = None,
    encoding: Encoding = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Print a file's cleaned records as CSV. Stores nothing."""
    from cemcast.records.checks.suspects import find_suspects
    from cemcast.records.findings import gather
    from cemcast.reports.sheets import to_csv
    from cemcast.workspace.exports import read_files
    from cemcast.workspace.folder import settings_if_any

    settings = settings_if_any(workspace).with_encoding(encoding)
    files = read_files(file, settings, as_of).settled()
    print(to_csv(files.records), end="")
    say_mapping(files)
    say_joins(files)
    for line in _finding_lines(gather([files.findings, find_suspects(files.records, settings)])):
        say(line)


@app.command()
def init(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="A CSV, Excel or Parquet file, a folder or a glob."),
    ],
    encoding: Encoding = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Write the settings for a file, for you to check."""
    say_joins(set_up_workspace(file, workspace, as_of, encoding))
    say("Check the columns, the action band and the levers there, then start `cemcast run`.")


def set_up_workspace(file: str, workspace: Path, as_of: date | None, encoding: str | None) -> Files:
    from cemcast.advice.proposal import proposed_lines
    from cemcast.settings import FILE_NAME
    from cemcast.workspace.setup import is_demo, set_up

    held_demo = is_demo(workspace)
    files = set_up(workspace, file, as_of, encoding, proposed_lines)
    say_mapping(files)
    if held_demo:
        say(f"The demo that was in {workspace} has moved to a folder beside it.")
    say(f"Wrote {workspace / FILE_NAME}.")
    return files.settled()


def say_mapping(files: Files) -> None:
    pairs = (c if header == c else f"{header} -> {c}" for header, c in files.mapping.items())
    say(f"Recognised: {', '.join(pairs)}")
    if files.ignored:
        say(f"Ignored: {', '.join(files.ignored)}")


def say_joins(files: Files) -> None:
    """Tell how the measurements matched, and what stood in their way."""
    for line in *files.store.join_lines, *files.problems:
        say(line)
    for held in files.store.held:
        say(held.fact)


def _finding_lines(findings: pd.DataFrame) -> Iterator[str]:
    """The latest findings, one to a line."""
    import pandas as pd

    if len(findings) > MOST_FINDINGS:
        yield f"Flagged {len(findings):,} cells and rows. The latest {MOST_FINDINGS}:"
    for row in findings.tail(MOST_FINDINGS).itertuples():
        day = "" if pd.isna(row.sampled_at) else f" of {row.sampled_at:%Y-%m-%d}"
        sample = row.sample_id and f"sample {row.sample_id}{day}"
        where = [row.place, sample, f"{row.column} {row.value}".strip()]
        yield f"Flagged: {', '.join(filter(None, where))}: {row.problem}"
