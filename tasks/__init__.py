"""Prefect tasks: thin wrappers that give a step the workspace, MLflow and the notifications.

Only the flows call them.
"""
