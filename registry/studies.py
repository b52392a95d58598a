"""A study's results as one MLflow run."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from cemcast import __version__
from cemcast.registry.tracking import connect, database_of, has_store
from cemcast.workspace.files import write_atomically

Files = Mapping[str, str | bytes]

EXPERIMENT = "studies"
_LONGEST_PARAM = 6000


def start_store(store: Path, blank: Path) -> None:
    """Give a folder that has no store a copy of the empty one in the folder `blank`."""
    if not has_store(store):
        write_atomically(database_of(store), database_of(blank).read_bytes())


def log_study(
    store: Path,
    kind: str,
    source: str,
    scores: Mapping[str, float],
    settings: Mapping[str, object],
    files: Files,
) -> None:
    """Log a study and its files to the MLflow store in a folder. `source` names its table."""
    metrics = {_key(name): float(value) for name, value in scores.items()}
    params = {_key(name): str(value)[:_LONGEST_PARAM] for name, value in settings.items()}
    tags = {"study": kind, "source": source, "cemcast": __version__}
    tracking = connect(store)
    with tracking.run(EXPERIMENT, f"{kind} {source}".strip(), tags) as (run, artifacts):
        tracking.log(run, {k: v for k, v in metrics.items() if math.isfinite(v)}, params)
        for name, data in files.items():
            (artifacts / name).write_bytes(data.encode() if isinstance(data, str) else data)


def _key(name: str) -> str:
    """A metric's or parameter's name without the signs of a header that MLflow refuses."""
    return re.sub(r"[^\w-]+", "_", name).strip("_")[-250:]
