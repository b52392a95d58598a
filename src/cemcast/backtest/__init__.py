"""Replays of history, and the published comparison."""
