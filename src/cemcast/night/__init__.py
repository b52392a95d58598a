"""What one night does to a plant, described once and with no Prefect or MLflow.

The flows and the backtest both call `steps`, each with its own `storage.Storage`.
"""
