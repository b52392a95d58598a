"""How well cemcast does on a plant's own history: the backtest and the published comparison.

Neighbours call `replay.replay` and `comparison.compare`.
"""
