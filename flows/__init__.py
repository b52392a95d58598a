"""Prefect flows, each of which reads as a list of steps.

The commands and the deployments call `nightly`, `retrain` and `fleet`.
"""
