"""Comparing learners on unseen mixes, and the model that is saved.

Neighbours call `study.fit_study` and `model`.
"""
