"""The models inside a forecaster, which work on arrays: the hybrid, the published blend, the rules.

Each meets the protocol in `model`. Only `forecast` and the published comparison call them.
"""
