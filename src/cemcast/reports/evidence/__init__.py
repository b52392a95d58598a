"""The pages and tables of a backtest and of the published comparison.

The commands call each module's `write_…` and `summarise_…`.
"""
