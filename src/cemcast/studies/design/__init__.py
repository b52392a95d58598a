"""The search for mixes of least CO2 or cost under a fitted model.

Neighbours call `study.design_study`.
"""
