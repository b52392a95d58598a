"""What one more unit of a dose does to an outcome, and how far that can be trusted.

Neighbours call `study.effect_study`, and `source` to read its table.
"""
