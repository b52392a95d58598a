"""The Prefect and MLflow servers that cemcast starts on this computer.

The commands call `prefect_client`, which makes flows runnable, and `mlflow_server` for its UI.
Compose runs `mlflow_upgrade` before its own MLflow server.
"""
