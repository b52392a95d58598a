"""What the `study` commands share: their options, and how they start and end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.errors import InputError

if TYPE_CHECKING:
    from cemcast.studies.result import Study

S = TypeVar("S", bound="Study")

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


@contextmanager
def naming_file(file: Path | None) -> Iterator[None]:
    """Put the file's name in front of any refusal that the block raises about its table."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.name}: {error}" if file else str(error)) from None


def run_study(
    file: Path | None,
    work: Callable[[Any], S],
    render: Callable[[S], str],
    out: Path,
    workspace: Path | None,
    read: Callable[[Path], Any] | None = None,
) -> None:
    """Read the file, do the study, write and log its results, and print its summary."""
    import pandas as pd

    from cemcast.records.parsing.tables import read_table

    _check_places(out, workspace)
    table = (read or read_table)(file) if file else pd.DataFrame()
    with progress_bars(), naming_file(file):
        study = work(table)
        page = render(study)

    from cemcast.registry.studies import PAGE, record_study

    written = [*(f"{name}.csv" for name in study.tables), *study.files]
    if file and any((out / name).resolve() == file.resolve() for name in written):
        raise InputError(f"The results would replace {file}. Give another folder with --out.")
    record_study(study, page, out, workspace or out, file.name if file else "")
    print("\n".join(study.summary))
    say(f"Wrote {out / PAGE} and {', '.join(written)}.")


def _check_places(out: Path, workspace: Path | None) -> None:
    """Refuse before the work what would fail, or do harm, after it."""
    from cemcast.settings import FILE_NAME

    if blocking := next((p for p in (out, *out.parents) if p.is_file()), None):
        raise InputError(f"--out: {blocking} is a file. Name a folder for the results.")
    if (out / FILE_NAME).is_file():
        raise InputError(
            f"--out: {out} is a plant's workspace, whose report would be replaced. "
            "Name another folder."
        )
    if workspace:
        from cemcast.workspace.folder import open_workspace

        open_workspace(workspace)
