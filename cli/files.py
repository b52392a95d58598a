"""`read` and `init`: what cemcast makes of a lab's file."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

import typer

from cemcast.cli.console import say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, File, WorkspaceDir

if TYPE_CHECKING:
    import pandas as pd

    from cemcast.records.samples.export import Export

app = typer.Typer()

MOST_FINDINGS = 200


@app.command()
def read(file: File, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Print a file's cleaned records as CSV. Stores nothing."""
    from cemcast.records.checks.suspects import find_suspects
    from cemcast.records.findings import gather
    from cemcast.reports.sheets import to_csv
    from cemcast.workspace.exports import merge, read_exports, source_for
    from cemcast.workspace.folder import settings_if_any

    settings = settings_if_any(workspace)
    exports = read_exports(source_for(file, settings, workspace.resolve()), settings)
    records = merge(exports, settings, as_of)
    print(to_csv(records), end="")
    say_mapping(exports)
    findings = gather([*(e.findings for e in exports), find_suspects(records, settings)])
    for line in _finding_lines(findings):
        say(line)


@app.command()
def init(file: File, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Write the settings for a file, for you to check."""
    set_up_workspace(file, workspace, as_of)
    say("Check the columns and the action band there, then start `cemcast run`.")


def set_up_workspace(file: str, workspace: WorkspaceDir, as_of: date | None) -> dict[str, "Export"]:
    from cemcast.settings import FILE_NAME
    from cemcast.workspace.setup import is_demo, set_up

    held_demo = is_demo(workspace)
    exports = set_up(workspace, file, as_of)
    say_mapping(list(exports.values()))
    if held_demo:
        say(f"The demo that was in {workspace} has moved to a folder beside it.")
    say(f"Wrote {workspace / FILE_NAME}.")
    return exports


def say_mapping(exports: list["Export"]) -> None:
    mapping = {header: column for export in exports for header, column in export.mapping.items()}
    pairs = (c if header == c else f"{header} -> {c}" for header, c in mapping.items())
    say(f"Recognised: {', '.join(pairs)}")
    if ignored := dict.fromkeys(header for export in exports for header in export.ignored):
        say(f"Ignored: {', '.join(ignored)}")


def _finding_lines(findings: "pd.DataFrame") -> Iterator[str]:
    """The latest findings, one to a line."""
    import pandas as pd

    if len(findings) > MOST_FINDINGS:
        yield f"Flagged {len(findings):,} cells and rows. The latest {MOST_FINDINGS}:"
    for row in findings.tail(MOST_FINDINGS).itertuples():
        day = "" if pd.isna(row.sampled_at) else f" of {row.sampled_at:%Y-%m-%d}"
        sample = row.sample_id and f"sample {row.sample_id}{day}"
        where = [row.place, sample, f"{row.column} {row.value}".strip()]
        yield f"Flagged: {', '.join(filter(None, where))}: {row.problem}"
