"""What changes a workspace outside a night's steps: a person's choice of model, a change to the
settings, and the `upkeep` that every writer does first.
"""
