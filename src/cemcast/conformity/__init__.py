"""What a product must meet, and how its results and forecasts stand beside that.

`requirements` gives every limit, and `samples` the results that are held to them. The plant's view
calls `limits` and `characteristic`, and the reports for a period call the rest.
"""
