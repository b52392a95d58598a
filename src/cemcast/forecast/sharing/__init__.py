"""What products learn from each other: a level that they share, and a model for a new cement.

Training calls `coupling`, and a night calls `lending`.
"""
