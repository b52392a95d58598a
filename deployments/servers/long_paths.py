"""Windows' limit on the length of a path, which is checked before any server starts."""

import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from cemcast.errors import InputError

WINDOWS_LIMIT = 259
# How many characters the deepest files add to their folder's path.
IN_PREFECT = 135  # its database migrations
IN_WORKSPACE = 130  # a model's files, for a product with a name such as CEM II/A-L 42.5 R


def require_short_paths(root: Path) -> None:
    """Refuse an installation or a workspace whose deepest files this computer can't open."""
    if not _is_limited():
        return
    prefect = find_spec("prefect")
    installed = Path(prefect.origin).parent if prefect and prefect.origin else Path()
    reinstall = (
        r"Install cemcast in a short folder: run `python -m venv C:\cemcast\.venv`, and then "
        r"`C:\cemcast\.venv\Scripts\pip install .` in cemcast's folder"
    )
    move = r"Move the workspace to a short folder, such as C:\plant"
    for folder, depth, remedy in (installed, IN_PREFECT, reinstall), (root, IN_WORKSPACE, move):
        if len(str(folder)) + depth > WINDOWS_LIMIT:
            raise InputError(
                f"{folder}: the paths of its files pass the {WINDOWS_LIMIT} characters that "
                f'Windows allows. {remedy}. Or have "Enable Win32 long paths" turned on.'
            )


def _is_limited() -> bool:
    """Whether this is Windows without long paths, which is how Windows comes."""
    if sys.platform != "win32":
        return False
    import winreg

    place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
        return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
    return True
