"""A study's results: written to its folder, and logged as one MLflow run."""

import math
import re
import shutil
from pathlib import Path

from cemcast import __version__
from cemcast.registry.tracking import connect
from cemcast.reports.sheets import to_csv_file
from cemcast.studies.result import Study
from cemcast.workspace.files import write_atomically

EXPERIMENT = "studies"
PAGE = "report.html"
_LONGEST_PARAM = 6000


def record_study(study: Study, page: str, out: Path, store: Path, source: str = "") -> None:
    """Write the tables, files and page to `out`, and log them to the MLflow store in `store`."""
    tables = {f"{name}.csv": to_csv_file(table) for name, table in study.tables.items()}
    files = {**tables, **study.files, PAGE: page}
    for name, content in files.items():
        write_atomically(out / name, content)
    metrics = {_key(name): float(value) for name, value in study.metrics.items()}
    params = {_key(name): str(value)[:_LONGEST_PARAM] for name, value in study.params.items()}
    tags = {"study": study.kind, "source": source, "cemcast": __version__}
    tracking = connect(store)
    with tracking.run(EXPERIMENT, f"{study.kind} {source}".strip(), tags) as (run, artifacts):
        tracking.log(run, {k: v for k, v in metrics.items() if math.isfinite(v)}, params)
        for name in files:
            shutil.copy(out / name, artifacts)


def _key(name: str) -> str:
    """A metric's or parameter's name without the signs of a header that MLflow refuses."""
    return re.sub(r"[^\w-]+", "_", name).strip("_")[-250:]
