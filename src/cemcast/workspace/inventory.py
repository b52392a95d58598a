"""The files that a run can go on without, and which of them have been cut short or deleted.

The inventory lists them with their sizes as the last run left them. The settings, the state, the
records and MLflow's database are not among them: those are rebuilt or refused when they are read.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from cemcast.workspace.files import write_atomically

FILE_NAME = ".inventory.json"
_RESTORE = "Unless you restore it from a backup, "

# What a run writes again, so that it must set the remains aside; and what follows from the loss.
_REWRITTEN = {
    "forecasts/*.parquet": _RESTORE + "its forecasts no longer count toward the accuracy figures.",
    "advice/*.parquet": _RESTORE + "the monthly report lacks that advice.",
    "alerts/episodes.json": _RESTORE + "the alerts start afresh, as on a first run.",
    "alerts/*.html": "An open alert's page is drawn again, and MLflow has a copy of every page.",
}
_MODELS = {
    "mlflow/artifacts/**/*": _RESTORE + "MLflow lacks it. A champion that needs it is replaced."
}


@dataclass(frozen=True)
class Damage:
    """The damaged or deleted files, and a sentence or two for the user on each kind."""

    files: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()


def set_damage_aside(root: Path) -> Damage:
    """Find the damaged files, and rename those that would be in a run's way to `*.damaged`."""
    noted, damage = _read_inventory(root), Damage()
    for pattern, consequence in (_REWRITTEN | _MODELS).items():
        before, now = noted.get(pattern, {}), dict(_sizes(root, pattern))
        gone = before.keys() - now.keys()
        cut = {name for name in now if not _is_whole(root / name, now[name] >= before.get(name, 0))}
        for name in cut if pattern in _REWRITTEN else ():
            (root / name).replace(root / f"{name}.damaged")
        if files := tuple(root / name for name in sorted(gone | cut)):
            others = f", and so are {len(files) - 1:,} more like it" if len(files) > 1 else ""
            notice = f"{files[0]} is missing or damaged{others}. {consequence}"
            damage = Damage(damage.files + files, (*damage.notices, notice))
    return damage


def take_inventory(root: Path) -> None:
    """Note the files as they are now, so that each loss is reported once."""
    sizes = {pattern: dict(_sizes(root, pattern)) for pattern in _REWRITTEN | _MODELS}
    if sizes != _read_inventory(root):
        write_atomically(root / FILE_NAME, json.dumps(sizes, indent=0, sort_keys=True))


def _is_readable(path: Path) -> bool:
    """Whether a Parquet or JSON file is there up to its end."""
    try:
        if path.suffix == ".parquet":
            pq.read_metadata(path)
        else:
            json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return False
    return True


def _is_whole(path: Path, has_its_size: bool) -> bool:
    """A file that runs rewrite may rightly shrink, so its size proves nothing."""
    is_rewritten = path.suffix == ".parquet" or path.name == "episodes.json"
    return _is_readable(path) if is_rewritten else has_its_size


def _sizes(root: Path, pattern: str) -> Iterator[tuple[str, int]]:
    for path in root.glob(pattern):
        if path.is_file():
            yield path.relative_to(root).as_posix(), path.stat().st_size


def _read_inventory(root: Path) -> dict[str, dict[str, int]]:
    with suppress(FileNotFoundError, ValueError):  # the run takes a new one
        return json.loads((root / FILE_NAME).read_bytes())
    return {}
