"""What a person asks about one cement: a period, a sample's story, or what a change would do.

Each starts from the one view and stores nothing. The app and the commands call them.
"""
