"""A new workspace, from the first export."""

from datetime import date
from itertools import count
from pathlib import Path

from cemcast.errors import InputError
from cemcast.records.proposal import MoreLines, propose_settings
from cemcast.settings import FILE_NAME, Settings
from cemcast.workspace.exports import Files, read_files
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import require_not_future, settings_if_any, write_lock

DEMO_EXPORT = "simulated-lab.csv"


def is_set_up(root: Path, path: str) -> bool:
    """Whether a folder is a workspace that this export belongs in. A demo takes only its own."""
    if is_demo(root):
        return Path(path).resolve().is_relative_to(root.resolve())
    settings = settings_if_any(root)
    only_says_how_to_read = settings == Settings(source=settings.source[:1]) and not any(
        source.path or source.query for source in settings.source
    )
    return (root / "records").exists() or not only_says_how_to_read


def set_up(
    root: Path,
    path: str,
    as_of: date | None = None,
    encoding: str | None = None,
    more: MoreLines | None = None,
) -> Files:
    """Write the settings for a file, folder or glob. If it can't be read, nothing changes."""
    if is_set_up(root, path):
        raise InputError(
            f"{root} is set up already. Edit its {FILE_NAME}, or name another folder with "
            "--workspace."
        )
    require_no_report(root)
    settings = Settings() if is_demo(root) else settings_if_any(root)
    require_not_future(as_of, settings)
    read = read_files(path, settings.with_encoding(encoding), as_of or settings.schedule.today())
    source = read.source.model_copy(update={"path": _portable(path, root)})
    proposed = propose_settings(read.records, source, read.mapping, read.ignored, more)
    move_demo_aside(root)
    root.mkdir(parents=True, exist_ok=True)
    with write_lock(root):
        if not is_set_up(root, path):  # by a run that started at the same moment
            write_atomically(root / FILE_NAME, proposed)
    return read


def require_no_report(root: Path) -> None:
    if not is_demo(root) and (root / "report.html").exists():
        raise InputError(
            f"{root} holds a report.html that a run would replace. Name another folder with "
            "--workspace."
        )


def is_demo(root: Path) -> bool:
    return [source.path for source in settings_if_any(root).source] == [DEMO_EXPORT]


def move_demo_aside(root: Path) -> None:
    """Simulated records must never mix with a plant's, and nothing is deleted to prevent it."""
    if is_demo(root):
        root = root.resolve()
        names = (root.with_name(f"{root.name}-demo-{number}") for number in count(1))
        root.rename(next(name for name in names if not name.exists()))


def _portable(path: str, root: Path) -> str:
    """A source inside the workspace moves with it; any other stays where it is."""
    full, root = Path(path).expanduser().resolve(), root.resolve()
    return (full.relative_to(root) if full.is_relative_to(root) else full).as_posix()
