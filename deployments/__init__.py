"""Schedules, the drift trigger and serving."""
