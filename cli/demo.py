"""`demo`: half a year of a simulated plant, through the real flows."""

from datetime import date
from functools import partial

import typer

from cemcast import environment
from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.cli.running import run_and_tell
from cemcast.errors import InputError

app = typer.Typer()


@app.command()
def demo(workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Run a simulated plant: first models, advice that saves, a drift alert and the report."""
    from cemcast.deployments.servers.prefect_client import local_prefect
    from cemcast.evidence.demo import Demo
    from cemcast.settings import Notify, Settings
    from cemcast.workspace.folder import APP_FOLDER, locked_workspace, require_not_future
    from cemcast.workspace.setup import move_demo_aside

    require_not_future(as_of, Settings())
    move_demo_aside(workspace)
    if workspace.exists() and any(path.name != APP_FOLDER for path in workspace.iterdir()):
        raise InputError(f"{workspace} is in use. Give the demo a new folder with --workspace.")
    environment.unset(Notify().urls_env)  # simulated alerts must reach nobody
    today = as_of or date.today()
    simulated = Demo.set_up(workspace, today)
    say("This plant is simulated. Each run sees only what its lab knew on that day.")
    with locked_workspace(workspace, today) as plant, progress_bars(), local_prefect(plant.root):
        from cemcast.flows.nightly import nightly

        for night in simulated.nights:
            if meanwhile := simulated.live_until(night):
                say(f"\n{meanwhile}")
            say(f"\ncemcast run --as-of {night}")
            run_and_tell(plant, partial(nightly, plant.root, night))
    say(f"\n{simulated.saving}")
    say("Open the report in a browser. Then try `cemcast app`, `advise`, `forecast` and `ui`.")
