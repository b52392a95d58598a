"""How the `study` commands start and end: their checks, files and MLflow run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE
from cemcast.cli.study.log import StudyLog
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


type Runner = Callable[..., None]


@contextmanager
def study_run(
    kind: str, out: Path, workspace: Path | None, file: Path | None = None, test: Path | None = None
) -> Iterator[Runner]:
    """Check where a study will write, and give the function `run(work, render, read)`.

    That reads the file, does the study, writes and logs its results, and prints its summary.
    """
    with StudyLog(out, workspace) as log:
        import pandas as pd

        from cemcast.reports.outputs import PAGE, Output
        from cemcast.reports.sheets import to_csv_file

        output = Output(f"study {kind}", out, [file, test], workspace or DEFAULT_WORKSPACE)
        output.check_folder()
        log.check()

        def run[S: Study](
            work: Callable[[Any], S], render: Callable[[S], str], read: Callable | None = None
        ) -> None:
            table = read(file) if file and read else pd.DataFrame()
            with progress_bars(), naming_file(file):
                study = work(table)
                study = replace(study, summary=[*table.attrs.get("notes", []), *study.summary])
                page = render(study)
            tables = {f"{name}.csv": to_csv_file(table) for name, table in study.tables.items()}
            files = {**tables, **study.files, PAGE: page}
            output.write_folder(files)
            log.add(kind, file.name if file else "", study.metrics, study.params, files)
            print("\n".join(study.summary))
            say(f"Wrote {out / PAGE} and {', '.join([*tables, *study.files])}.")

        yield run
