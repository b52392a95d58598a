"""Drift statistics, their Evidently tests and alert episodes."""
