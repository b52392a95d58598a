"""When a new model is due, and whether it replaces the one in use.

Neighbours call `due` and `candidate`, and keep each verdict in a `history.History`.
"""
