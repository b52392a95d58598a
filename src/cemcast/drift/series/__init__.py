"""The daily series that the drift statistics judge, and how much such a series usually varies.

Only `drift` calls these modules.
"""
