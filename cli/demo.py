"""`demo`: half a year of a simulated plant, through the real flows."""

from datetime import date, timedelta
from functools import partial
from pathlib import Path

import typer

from cemcast import environment
from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.cli.running import run_and_tell
from cemcast.errors import InputError

app = typer.Typer()

HISTORY_DAYS = 600
NIGHTS = (150, 90, 60, 30, 0)  # days ago; a real plant runs every night
SEED = 0


@app.command()
def demo(workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Run a simulated plant: first models, a drift alert, verdicts and the report."""
    from cemcast.deployments.servers.prefect_client import local_prefect
    from cemcast.settings import FILE_NAME, Notify, Settings
    from cemcast.workspace.files import write_atomically
    from cemcast.workspace.folder import APP_FOLDER, locked_workspace, require_not_future
    from cemcast.workspace.setup import move_demo_aside, set_up

    require_not_future(as_of, Settings())
    move_demo_aside(workspace)
    if workspace.exists() and any(path.name != APP_FOLDER for path in workspace.iterdir()):
        raise InputError(f"{workspace} is in use. Give the demo a new folder with --workspace.")
    environment.unset(Notify().urls_env)  # simulated alerts must reach nobody
    today = as_of or date.today()
    nights = [today - timedelta(days=ago) for ago in NIGHTS]
    set_up(workspace, str(_simulated_export(workspace, today)), nights[0])
    named = 'plant = "Simulated plant"\n' + (workspace / FILE_NAME).read_text(encoding="utf-8")
    write_atomically(workspace / FILE_NAME, named)
    say("This plant is simulated. Each run sees only what its lab knew on that day.")
    with locked_workspace(workspace, today) as plant, progress_bars(), local_prefect(plant.root):
        from cemcast.flows.nightly import nightly

        for night in nights:
            say(f"\ncemcast run --as-of {night}")
            run_and_tell(plant, partial(nightly, plant.root, night))
    say("\nOpen the report in a browser. Then try `cemcast status`, `forecast` and `ui`.")


def _simulated_export(workspace: Path, today: date) -> Path:
    """Two cements. In one, the loss on ignition has lately risen."""
    from cemcast.records.simulation import PRODUCTS, Shift, as_export, simulate
    from cemcast.records.timeline import known_by
    from cemcast.workspace.files import write_atomically
    from cemcast.workspace.setup import DEMO_EXPORT

    rise = Shift("loi", today - timedelta(days=22), 1.3, product=next(iter(PRODUCTS)))
    start = today - timedelta(days=HISTORY_DAYS - 1)
    records = simulate(
        HISTORY_DAYS, products=2, start=start, seed=SEED, missing=0.05, drifts=[rise]
    )
    export = as_export(known_by(records, today, {}))
    write_atomically(workspace / DEMO_EXPORT, export.to_csv(index=False))
    return workspace / DEMO_EXPORT
