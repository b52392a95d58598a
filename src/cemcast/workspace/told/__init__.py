"""What the plant has been told: the `issued` forecasts, what was `advised`, and who is `notified`.

None of it follows from the records, so it is kept as it was said.
"""
