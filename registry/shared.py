"""An MLflow server that several plants share, where each plant's name belongs to one workspace."""

import json
import os
import socket
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from cemcast.environment import MLFLOW_LOGIN, log_in_to_mlflow
from cemcast.errors import InputError
from cemcast.registry.names import safe_name
from cemcast.registry.tracking import Tracking
from cemcast.settings import FILE_NAME
from cemcast.workspace.folder import Workspace
from cemcast.workspace.state import read_state

OWNER_TAG = "cemcast.workspace"
_LOGIN = [os.environ.get(name, "") for name in MLFLOW_LOGIN]


def shared_address(workspace: Workspace) -> str:
    """The server's address without its user and password, and so fit to show."""
    url = _url(workspace)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"


def connect_shared(workspace: Workspace) -> Tracking:
    """Connect, unless the plant's name there is another workspace's."""
    url, address = _url(workspace), shared_address(workspace)
    # MLflow repeats its address in errors, so the password goes where it reads but never prints.
    login = map(unquote, (url.username, url.password or "")) if url.username else _LOGIN
    log_in_to_mlflow(*login)
    tracking = Tracking(MlflowClient(address, address))
    owner = _owner(tracking, workspace)
    if owner and not _is_owner(owner, workspace):
        raise InputError(
            f'On {address}, the models of plant "{workspace.name}" belong to the workspace '
            f"{owner['folder']} on {owner['computer']}. Give this one another name with `plant` in "
            f"{FILE_NAME}. Or, if it replaces that one, delete the empty experiment "
            f'"{safe_name(workspace.name)}" in the MLflow UI.'
        )
    return tracking


def claim_name(workspace: Workspace) -> None:
    """Note on the server that the plant's name is this workspace's, where it now is."""
    tracking, name = connect_shared(workspace), safe_name(workspace.name)
    here = {
        "id": workspace.state.id,
        "folder": str(workspace.root),
        "computer": socket.gethostname(),
    }
    if tracking.client.get_experiment_by_name(name) is None:
        # One write, which fails for the slower of two workspaces.
        tracking.client.create_experiment(name, tags={OWNER_TAG: json.dumps(here)})
    elif _owner(tracking, workspace) != here:
        tracking.client.set_experiment_tag(tracking.experiment(name), OWNER_TAG, json.dumps(here))


def _owner(tracking: Tracking, workspace: Workspace) -> dict[str, str] | None:
    """The id, folder and computer of the workspace that has claimed the plant's name, if any."""
    try:
        found = tracking.client.get_experiment_by_name(safe_name(workspace.name))
    except MlflowException as error:
        refused = error.get_http_status_code() in (401, 403)
        raise InputError(
            f"The MLflow server at {shared_address(workspace)} "
            f"{'refuses this user or host name' if refused else 'does not answer'}. Check that it "
            f"is running, and the address and password in {workspace.settings.mlflow.url_env}."
        ) from None
    if found and found.lifecycle_stage == "active" and OWNER_TAG in found.tags:
        return json.loads(found.tags[OWNER_TAG])
    return None


def _is_owner(owner: dict[str, str], workspace: Workspace) -> bool:
    """Whether this workspace is the name's owner, which may have moved, and not a copy of it.

    A copy has the owner's id too, but leaves the original where it was. The same path on another
    computer counts as the owner's, since Dask workers share the folder.
    """
    if owner["id"] != workspace.state.id:
        return False
    if owner["folder"] == str(workspace.root):
        return True
    left_behind = read_state(Path(owner["folder"])).id == owner["id"]
    return owner["computer"] == socket.gethostname() and not left_behind


def _url(workspace: Workspace) -> SplitResult:
    """The server's whole address, from the environment variable that the settings name."""
    variable = workspace.settings.mlflow.url_env or ""
    try:
        url = urlsplit(os.environ.get(variable, "").strip())
        is_whole = url.hostname and url.port != 0 and "@" not in url.path + url.query + url.fragment
        if url.scheme in ("http", "https") and is_whole:
            return url
    except ValueError:
        pass
    raise InputError(
        f"The environment variable {variable} holds no MLflow server's address. Set it to one such "
        "as https://user:password@mlflow.example.com. In a password, write / as %2F and # as %23."
    )
