"""What products learn from each other: slopes, a shared level, and a model for a new cement.

Training calls `others` and `coupling`, and a night calls `lending`.
"""
