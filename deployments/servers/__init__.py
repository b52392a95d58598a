"""The Prefect and MLflow servers that cemcast starts on this computer.

The commands call `temporary` for a single run, and `served` for `serve` and `ui`.
"""
