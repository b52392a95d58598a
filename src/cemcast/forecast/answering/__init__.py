"""How a forecaster answers: reading the records, the table of forecasts, and its explanation.

Neighbours call `forecaster`, which gives them an `answers.CuringForecasts`.
"""
