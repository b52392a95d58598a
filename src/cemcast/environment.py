"""Every environment variable that cemcast sets. No other module writes to the environment.

Prefect and MLflow take many settings only from there, and read most of them when they are first
imported. Child processes inherit them.
"""

import os
from collections.abc import Mapping
from pathlib import Path

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}
_MLFLOW_CLIENT = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own retries take four minutes for each call to a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
}
_QUIET_PREFECT = {
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
}
MLFLOW_LOGIN = ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD")


def set_library_defaults() -> None:
    """Turn the libraries' telemetry off, and make MLflow's client quiet and quick to give up."""
    _set_unless_given(_NO_TELEMETRY | _MLFLOW_CLIENT)


def set_up_prefect_client(root: Path) -> None:
    """Keep the libraries out of the user's home folder, and Prefect's logs off the screen."""
    os.environ["PREFECT_HOME"] = str(root)  # which a client needs to exist, but does not write to
    os.environ["PYTHONIOENCODING"] = "utf-8"  # in which Prefect reads what the runs print
    _set_unless_given(_QUIET_PREFECT | {"MPLCONFIGDIR": str(root / ".cache")})


def use_prefect_server(
    address: str, login: str, proxies: Mapping[str, str], temporary: bool
) -> None:
    """Send Prefect's client to a server on this computer, with these proxy variables."""
    os.environ.update(proxies, PREFECT_API_URL=f"{address}/api", PREFECT_API_AUTH_STRING=login)
    if temporary:
        os.environ["PREFECT_LOGGING_TO_API_ENABLED"] = "false"


def set_up_prefect_server(home: Path, database: str, temporary: bool) -> None:
    """Configure this process as the Prefect server of the SQLite file `database`."""
    for name in list(os.environ):
        if name.startswith(("PREFECT_API_DATABASE_", "PREFECT_SERVER_DATABASE_")):
            del os.environ[name]
    if not os.environ.get("PREFECT_SERVER_API_AUTH_STRING"):  # an empty one would admit nobody
        unset("PREFECT_SERVER_API_AUTH_STRING")
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}",
        PREFECT_API_BLOCKS_REGISTER_ON_START="false",
        PREFECT_SERVER_UI_ENABLED=str(not temporary),
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
        PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD=str(30 * 24 * 3600),
    )


def set_up_mlflow_server(database: str, artifacts: Path) -> None:
    """Configure this process as the MLflow server of the store at the address `database`."""
    os.environ.update(
        _MLFLOW_SERVER_FILE_STORE=database,
        _MLFLOW_SERVER_REGISTRY_STORE=database,
        _MLFLOW_SERVER_ARTIFACT_ROOT=artifacts.as_uri(),
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
        MLFLOW_TRACKING_URI=database,
        MLFLOW_REGISTRY_URI=database,
    )


def set_up_app() -> None:
    """The app runs for weeks, and a kept connection would go on reading a replaced database."""
    _set_unless_given({"MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool"})


def log_in_to_mlflow(user: str, password: str) -> None:
    """Give MLflow's client the login for a shared server."""
    os.environ.update(zip(MLFLOW_LOGIN, (user, password), strict=True))


def unset(name: str) -> None:
    """Hide one of the user's variables from this process and its children."""
    os.environ.pop(name, None)


def _set_unless_given(defaults: Mapping[str, str]) -> None:
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
