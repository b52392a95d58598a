"""Results and forecasts beside the specification: single limits and characteristic strengths.

The plant's view and its page call both modules.
"""
