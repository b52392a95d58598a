"""What a person asks: a cement's period, a sample's story, or forecasts of analyses and changes.

Each starts from the one view and stores nothing. The app and the commands call them.
"""
