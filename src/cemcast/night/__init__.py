"""What one night does to a plant, described once and with no Prefect or MLflow.

The flows and the backtest call `sequence`, each with its own storage in a `plant_day.PlantDay`.
"""
