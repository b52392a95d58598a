"""Cement beyond a model's experience: which inputs lie there, and what they are assumed to do.

Neighbours call `assumptions.Assumptions`, which rest on an `experience.Experience`, and `outside`.
"""
