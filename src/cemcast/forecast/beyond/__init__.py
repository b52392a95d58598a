"""Cement beyond a model's experience: which inputs lie there, and what they are assumed to do.

Neighbours call `experience.Experience`, and `effects.Effects` for a move made on purpose.
"""
