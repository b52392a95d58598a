"""`backtest` and `compare`: the evidence, on the user's own data."""

import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.files import say_joins
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, Encoding, OutDir, WorkspaceDir, day_option
from cemcast.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cemcast.reports.outputs import Output
    from cemcast.settings import Settings

app = typer.Typer()

Export = Annotated[
    Path, typer.Argument(metavar="FILE", help="The lab's export, a folder or a glob.")
]


@app.command()
def backtest(
    file: Export,
    start: Annotated[date, day_option("--from", "The first night.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to write to: backtest, or else steering."),
    ] = None,
    stages: Annotated[
        str | None,
        typer.Option(metavar="0,2,7", help="The ages to forecast at. By default, those tested."),
    ] = None,
    steer: Annotated[
        bool, typer.Option("--steer", help="Replay the advice, as if the mills had followed it.")
    ] = False,
    encoding: Encoding = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Replay history day by day, and show what cemcast would have said."""
    from cemcast.reports.outputs import Output
    from cemcast.workspace.folder import settings_if_any

    if steer and stages:
        raise InputError("--stages: the advice reads every age that was tested. Leave it out.")
    days = None if steer or stages is None else _parse_stages(stages)
    command, folder = ("backtest --steer", "steering") if steer else ("backtest", "backtest")
    settings = settings_if_any(workspace).with_encoding(encoding)
    output = Output(command, out or Path(folder), [file], workspace)
    output.check_folder()
    records = _records(file, settings, as_of)
    if steer:
        _steer(records, start, settings, output)
    else:
        _replay(records, start, settings, days, output)


def _replay(
    records: pd.DataFrame,
    start: date,
    settings: Settings,
    stages: tuple[int, ...] | None,
    output: Output,
) -> None:
    from cemcast.evidence.replay import replay
    from cemcast.reports.evidence.backtest import backtest_files, summarise_backtest

    with progress_bars():
        replayed = replay(records, start, settings, stages)
        output.write_folder(backtest_files(replayed, settings))
    print(summarise_backtest(replayed))
    say(f"Wrote {output.path / 'report.html'}, with forecasts.csv and events.csv beside it.")


def _steer(records: pd.DataFrame, start: date, settings: Settings, output: Output) -> None:
    from cemcast.evidence.steering import steer_history
    from cemcast.reports.evidence.steering import steering_files, summarise_steering

    with progress_bars():
        histories = steer_history(records, start, settings)
        output.write_folder(steering_files(histories, settings))
    print(summarise_steering(histories, settings))
    say(f"Wrote {output.path / 'report.html'}, with advice.csv and samples.csv beside it.")


@app.command()
def compare(
    file: Export,
    out: OutDir = Path("comparison"),
    trials: Annotated[int, typer.Option(min=1, help="Tuning trials per booster and split.")] = 50,
    encoding: Encoding = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Repeat the published experiment on your data, with cemcast beside it."""
    from cemcast.evidence import comparison
    from cemcast.reports.evidence.comparison import comparison_files, summarise_comparison
    from cemcast.reports.outputs import Output
    from cemcast.workspace.exports import read_undated
    from cemcast.workspace.folder import settings_if_any

    settings = settings_if_any(workspace).with_encoding(encoding)
    output = Output("compare", out, [file], workspace)
    output.check_folder()
    undated = read_undated(file, settings) if file.is_file() else None
    records = _records(file, settings, as_of) if undated is None else undated
    with progress_bars():
        compared = comparison.compare(records, settings, trials)
        output.write_folder(comparison_files(compared))
    print(summarise_comparison(compared))
    say(f"Wrote {out / 'report.html'}, with its tables and best_parameters.json beside it.")


def _records(file: Path, settings: Settings, as_of: date | None) -> pd.DataFrame:
    from cemcast.workspace.exports import read_files

    files = read_files(file, settings, as_of or settings.schedule.today()).settled()
    say_joins(files)
    return files.records


def _parse_stages(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*\d{1,3}\s*(,\s*\d{1,3}\s*)*", text):
        raise InputError(f'--stages: "{text}" is not a list of days. Write it as 0,2,7.')
    return tuple(sorted({int(day) for day in text.split(",")}))
