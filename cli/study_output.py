"""How the `study` commands start and end: their checks, files and MLflow run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE
from cemcast.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cemcast.studies.result import Study
    from cemcast.studies.tables.table import Names


@contextmanager
def naming_file(file: Path | None) -> Iterator[None]:
    """Put the file's name in front of any refusal that the block raises about its table."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.name}: {error}" if file else str(error)) from None


def reader(sheet: str | None, *names: Names | None) -> Callable[[Path], pd.DataFrame]:
    """Make a function that reads the named sheet, or else the one with the named columns."""
    from cemcast.records.parsing.tables import read_table
    from cemcast.studies.tables.table import count_named

    return partial(read_table, sheet=sheet, wanted=partial(count_named, names))


def run_study[S: Study](
    kind: str,
    file: Path | None,
    work: Callable[[Any], S],
    render: Callable[[S], str],
    out: Path,
    workspace: Path | None,
    read: Callable[[Path], Any] | None = None,
    other_inputs: Sequence[Path | None] = (),
) -> None:
    """Read the file, do the study, write and log its results, and print its summary."""
    import pandas as pd

    from cemcast.reports.outputs import PAGE, Output
    from cemcast.reports.sheets import to_csv_file

    output = Output(f"study {kind}", out, [file, *other_inputs], workspace or DEFAULT_WORKSPACE)
    output.check_folder()
    _check_store(out, workspace)
    table = read(file) if file and read else pd.DataFrame()
    with progress_bars(), naming_file(file):
        study = work(table)
        study = replace(study, summary=[*table.attrs.get("notes", []), *study.summary])
        page = render(study)

    from cemcast.registry.studies import log_study

    tables = {f"{name}.csv": to_csv_file(table) for name, table in study.tables.items()}
    files = {**tables, **study.files, PAGE: page}
    output.write_folder(files)
    log_study(kind, study, files, workspace or out, file.name if file else "")
    print("\n".join(study.summary))
    say(f"Wrote {out / PAGE} and {', '.join([*tables, *study.files])}.")


def _check_store(out: Path, workspace: Path | None) -> None:
    """Refuse before the work an MLflow store that can't be opened, or that is not cemcast's."""
    from cemcast.reports.outputs import commands_of
    from cemcast.workspace.files import require_drive_letter
    from cemcast.workspace.folder import open_workspace

    folder = open_workspace(workspace).root if workspace else out
    require_drive_letter(folder)
    if not (folder / "mlflow").exists():
        return
    if not workspace and not any(name.startswith("study") for name in commands_of(out)):
        raise InputError(
            f"--out: the study would be logged in {out / 'mlflow'}, which no study made. "
            "Name another folder."
        )
    from cemcast.registry.tracking import connect

    connect(folder)
