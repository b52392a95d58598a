"""A study's results: written to its folder, and logged as one MLflow run."""

import math
import re
import time
from pathlib import Path

from mlflow.entities import Metric, Param

from cemcast import __version__
from cemcast.registry.tracking import connect
from cemcast.reports.sheets import to_csv
from cemcast.studies.result import Study
from cemcast.workspace.files import write_atomically

EXPERIMENT = "studies"
PAGE = "report.html"


def record_study(study: Study, page: str, out: Path, store: Path, source: str = "") -> str:
    """Write the tables, files and page to `out`, log them in `store`, and return the run's id."""
    tables = {f"{name}.csv": to_csv(table) for name, table in study.tables.items()}
    files = {**tables, **study.files, PAGE: page}
    for name, content in files.items():
        write_atomically(out / name, content)
    tracking = connect(store)
    run = tracking.client.create_run(
        tracking.experiment(EXPERIMENT),
        run_name=f"{study.kind} {source}".strip(),
        tags={"study": study.kind, "source": source, "cemcast": __version__},
    ).info.run_id
    now = int(time.time() * 1000)
    metrics = {_key(name): float(value) for name, value in study.metrics.items()}
    params = {_key(name): str(value)[:6000] for name, value in study.params.items()}
    tracking.client.log_batch(
        run,
        metrics=[Metric(k, v, now, 0) for k, v in metrics.items() if math.isfinite(v)],
        params=[Param(k, v) for k, v in params.items()],
    )
    for name in files:
        tracking.client.log_artifact(run, str(out / name))
    tracking.client.set_terminated(run)
    return run


def _key(name: str) -> str:
    """MLflow allows few signs in a name, and these hold the lab's headers."""
    return re.sub(r"[^\w-]+", "_", name).strip("_")[-250:]
