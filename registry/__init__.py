"""MLflow: log, register, promote, roll back and load."""
