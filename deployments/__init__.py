"""A plant's schedules and drift trigger, and the process that serves them.

The commands call `runner` and `servers`, and `prefect.yaml` calls `plan.describe_plant`.
"""
