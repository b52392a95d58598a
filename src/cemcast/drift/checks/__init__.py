"""What is watched: the cement, the forecasts' errors and the feed. A new check belongs here.

Only `drift` calls these modules: `survey` for a product's signals, and `silence` for a source.
"""
