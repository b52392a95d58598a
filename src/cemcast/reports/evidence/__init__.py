"""The pages and tables of a backtest, of the advice replayed, and of the published comparison.

The commands call each module's `…_files` and `summarise_…`.
"""
