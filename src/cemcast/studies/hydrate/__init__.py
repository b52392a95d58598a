"""The phases of a calcium aluminate paste as it hydrates.

Neighbours call `study.hydrate_study`, and the formulas use `phases`.
"""
